/* A fault, its evidence and its remedy, and how they are laid out. */
#pragma once

#include "base/list.h"
#include "policy/advice/remedy.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"

typedef struct {
    const char *label;
    const Copy *copy;
    const char *note; /* may be NULL */
} Evidence;

typedef struct {
    const char *headline;
    List evidence;
    Remedy remedy;
} Advice;

void advice_add(Context *context, Advice *advice, const char *label, const Copy *copy,
                const char *note);

/* The headline, a line for each copy, and the hint; made printable, with no final newline. */
const char *advice_text(Context *context, const Advice *advice);
