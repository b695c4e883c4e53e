/* Words for verdicts and faults, shared by the module and the command. All strings live in the
 * resolver's scratch arena, and hold paths as they are: pass them through printable(). */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/text.h"
#include "base/version.h"
#include "host/packages.h"
#include "host/search.h"
#include "policy/catalog/libraries.h"
#include "policy/config/policy.h"
#include "policy/decide.h"
#include "policy/resolver.h"

/* Short names, as in traces and JSON. */
const char *origin_name(Origin origin);
const char *why_name(Why why);
const char *loss_name(Loss loss);

/* The same, as phrases. They name the policy's file and line where one of its rules decided. */
const char *why_text(Resolver *resolver, const Library *library, const Verdict *verdict);
const char *loss_text(Resolver *resolver, const Copy *copy);

/* The line of the policy that decided, or 0. */
int why_line(const Rules *rules, const Verdict *verdict);
int loss_line(const Rules *rules, Loss loss);

/* "12.8.90", or "?". */
const char *copy_version_text(Resolver *resolver, const Copy *copy);

const char *copy_soname(Arena *arena, const Copy *copy);

/* Adds library, soname, version, cuda, origin and path to an open JSON object. */
void copy_to_json(Resolver *resolver, const Copy *copy, Text *json);

/* Adds the fields of a trace's `request` event. */
void verdict_to_json(Resolver *resolver, const Query *query, const Verdict *verdict, Mode mode,
                     Text *json);

/* With no "..", and relative to the directory where the process started if it lies there. */
const char *path_for_reader(Resolver *resolver, const char *path);

/* Commands for this environment. The first two give NULL where no package is known. The major may
 * be 0, and `too_old` NULL. */
const char *install_command(Resolver *resolver, const Library *library, Version abi, int major,
                            const Copy *too_old);
const char *upgrade_command(Resolver *resolver, const Copy *too_old);
const char *reinstall_command(Resolver *resolver, const Package *package);
const char *edit_policy_command(Resolver *resolver, int line);

/* The start of a command that runs pip's `install` or `uninstall` on this environment. */
const char *pip_command(Resolver *resolver, const char *verb);

typedef struct {
    const char *label;
    const Copy *copy;
    const char *note; /* may be NULL */
} Evidence;

typedef struct {
    const char *headline;
    List evidence;
    const char *hint; /* may be NULL */
} Advice;

void advice_add(Resolver *resolver, Advice *advice, const char *label, const Copy *copy,
                const char *note);

/* The headline, a line for each copy, and the hint; made printable, with no final newline. */
const char *advice_text(Resolver *resolver, const Advice *advice);

/* Whether a file is by its name a plug-in for one optional library, like CuPy's cutensor module.
 * Programs try those and carry on, so it is no fault if that library is not installed. */
bool is_plugin_for(const char *path, const Library *library);

/* A DT_NEEDED entry that was refused or not found. */
Advice advise_unmet(Resolver *resolver, const Query *query, const Verdict *verdict);

/* A requester needs a symbol that the loaded copy lacks. */
Advice advise_symbol(Resolver *resolver, const Requester *requester, const char *needed,
                     const char *symbol, const Copy *loaded);

Advice advise_duplicate(Resolver *resolver, const Copy *first, const Copy *second);
Advice advise_split(Resolver *resolver, const Copy *first, const Copy *second);
