/* What `check` finds. docs/command.md lists the kinds. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "cli/common/target.h"
#include "cli/rehearsal/rehearsal.h"
#include "cli/rehearsal/scan.h"
#include "policy/advice/advice.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/libraries.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"
#include "policy/decide/verdict.h"

typedef struct {
    const char *kind;
    const char *library; /* may be NULL */
    Advice advice;
    bool fixed;        /* by the module, under the policy in force */
    bool newest_cures; /* `prefer: newest` would */
} Finding;

typedef struct {
    Target *target;
    Context *context;
    Arena *arena;
    Scan scan;
    Rehearsal rehearsal;
    List findings;
    Map by_cause;
    List reported;
} Checkup;

/* A new finding, or NULL if the kind has one for this cause already. */
Finding *finding_new(Checkup *checkup, const char *kind, const char *cause, const Library *library);
Finding *finding_get(const Checkup *checkup, const char *kind, const char *cause);

/* For findings that gather many copies: true the first time that it is asked of one. */
bool is_unreported(Checkup *checkup, const Copy *copy);

/* The file's name, and its package's if it has one. */
const char *name_requester(Checkup *checkup, const char *path);

/* Takes one entry out of a variable. */
Remedy remedy_without(Checkup *checkup, const char *variable, const char *path);

Remedy remedy_to_enforce(Checkup *checkup);

/* What a dlopen from the program would be given. */
Verdict ask_as_program(Checkup *checkup, const char *name);
bool is_enforced(Checkup *checkup, const Library *library);
