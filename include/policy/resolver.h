/* Joins the decision to the disk: finds the copies for a request, inspects them, and decides. The
 * module and the command both come through here. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/map.h"
#include "base/version.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/machine.h"
#include "host/object.h"
#include "host/process.h"
#include "host/search.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"
#include "policy/decide.h"

typedef struct {
    Machine machine;
    Environment environment;
    Policy policy;
    bool jetson;
    Map files;      /* what is known of each copy's file, by path */
    Arena *scratch; /* the machine's */
    /* Until it rests. */
    Map looked_at;
    List open_files;
} Resolver;

/* Finds the environment and reads the policy. `policy_file` may be NULL. */
void resolver_init(Resolver *resolver, Arena *memory, const Process *process,
                   const char *policy_file);

/* Ends a piece of work. Verdicts, and all else in the scratch arena, are gone. */
void resolver_rest(Resolver *resolver);

typedef struct {
    const char *name;
    const Requester *requester;
    const Copy *requester_copy; /* the requester among the loaded, if it is there */
    List loaded;                /* of Copy: the catalog's libraries in this namespace */
    bool needed;
    bool preload;
    bool thorough;
    int depth; /* above 0 for a request that a candidate would make in its turn */
} Query;

/* The copy as later requests find it, once this one has loaded it. */
Copy copy_as_loaded(const Copy *copy, const Query *query);

/* The name must be the catalog's. */
Verdict resolve(Resolver *resolver, const Query *query);

/* Every copy of a library in the requester's reach, of any major, best first. */
List resolver_inventory(Resolver *resolver, const Library *library, const Requester *requester);

/* Describes the file at a path as a copy, in strings that last. `expected`, if not NULL, is what
 * is known of how it was asked for. False if the file is not there. */
bool resolver_identify(Resolver *resolver, const char *path, LibraryName name, const Copy *expected,
                       Copy *copy);

/* The environment's CUDA majors: the one that its conda prefix declares, else its libraries'. */
typedef struct {
    int first;
    size_t count;
} Majors;

Majors environment_majors(Resolver *resolver);

/* Facts about a copy, each found out once. */
Version copy_version(Resolver *resolver, const Copy *copy, bool exact);
int copy_major(Resolver *resolver, const Copy *copy);
const char *copy_defect(Resolver *resolver, const Copy *copy);
Loss copy_driver_flaw(Resolver *resolver, const Copy *copy);
const char *copy_real_path(Resolver *resolver, const Copy *copy);
const FileStatus *copy_status(const Copy *copy);

/* The one among the copies that is the same file, or NULL. */
const Copy *copy_with_file(const List *copies, const Copy *copy);

/* The first among the copies with this DT_SONAME, which is the one that the loader would match. */
const Copy *copy_with_soname(Resolver *resolver, const List *copies, const char *soname);

/* Its ELF object, until the resolver rests. Empty if it has a defect. */
const Object *copy_object(Resolver *resolver, const Copy *copy);

/* The packages that list the copy as theirs; those that record its present size come first. */
List copy_packages(Resolver *resolver, const Copy *copy);

/* A member of the copy's family, among others, that is known to be of another release, or NULL. */
const Copy *split_from(Resolver *resolver, const List *others, const Copy *copy);

/* What a requester takes from the library that one of its DT_NEEDED entries names. */
typedef struct {
    const char *name;
    const char *version; /* NULL if only its name says that it is this library's */
} Import;

List imports_from(Arena *arena, const Object *requester, const char *needed);

/* The imports that a library does not define. */
List imports_missing(Arena *arena, const List *imports, const Object *library);

/* The CUDA major that an object's soname and DT_NEEDED entries show, or 0. */
int object_major(const Object *object);
