/* The decision's vocabulary: whether a copy may be used, can serve, and is as new as another. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "policy/config/policy.h"
#include "policy/decide.h"

typedef struct {
    Arena *arena;
    const Situation *situation;
    const Request *request;
    const Rules *rules;
    Inspector *inspector;
    Version abi; /* the soname wanted; with no parts, any */
    List copies;
    bool widened; /* the copies include the further ones */
} Decision;

/* Brings in the rest of the system's copies. */
void decision_widen(Decision *decision);

Copy *decision_original(const Decision *decision);

/* Marks a copy that could have served. Its first reason stays. */
void pass_over(Copy *copy, Loss loss);

bool copy_serves(Decision *decision, Copy *copy);

/* By `forbid` or `require`. */
bool copy_is_ruled_out(Decision *decision, Copy *copy);

bool copy_is_env(const Copy *copy);
bool copy_in_place(Decision *decision, const Copy *copy, const Place *place);

/* True unless both are known, and differ. */
bool same_major(Decision *decision, const Copy *a, const Copy *b);

bool as_new_as(Decision *decision, const Copy *a, const Copy *b);
bool same_release(Decision *decision, const Copy *a, const Copy *b);

typedef struct {
    Copy *copy; /* NULL if there is none to be had */
    Why why;
} Choice;

/* The first copy that can serve in the places that `prefer` lists. */
Choice choose_preferred(Decision *decision);

/* The environment's best, for a request that is not by soname. */
Choice choose_from_environment(Decision *decision);

/* What `prefer` lists, then the built-in order. */
Choice choose(Decision *decision);
