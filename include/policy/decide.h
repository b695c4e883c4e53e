/* The one decision: which copy answers a request. It reads no file; what it knows comes from the
 * situation, and from an inspector that it asks only when the answer matters. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "host/object.h"
#include "host/via.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/config/policy.h"

/* Best first. */
typedef enum {
    ORIGIN_ENV,
    ORIGIN_BUNDLE,
    ORIGIN_ACTIVE_ENV,
    ORIGIN_PREFERRED, /* a directory that `prefer` names */
    ORIGIN_SYSTEM,
} Origin;

/* Why a copy was passed over. */
typedef enum {
    LOSS_NONE,
    LOSS_OTHER_SONAME,
    LOSS_FORBIDDEN,
    LOSS_NOT_REQUIRED_MAJOR,
    LOSS_BELOW_MINIMUM,
    LOSS_DEFECT,
    LOSS_NOT_REQUESTERS_MAJOR,
    LOSS_LACKS_SYMBOL,
    LOSS_STUB,
    LOSS_OUTDATED_DRIVER,
    /* The mild ones: a copy with one of these could have served. */
    LOSS_OTHER_RELEASE,
    LOSS_PARTIAL_FAMILY,
    LOSS_DEPENDENCY,
    LOSS_UNLIKELY_MAJOR,
    LOSS_OLDER,
    LOSS_PROBE,
    LOSS_SECOND_COPY,
    LOSS_GAVE_WAY,
    LOSS_OUTRANKED,
} Loss;

static inline bool loss_is_mild(Loss loss)
{
    return loss == LOSS_NONE || loss >= LOSS_OTHER_RELEASE;
}

typedef struct {
    const char *path;
    const Library *library;
    Version abi;
    Origin origin;
    Via via;
    struct CopyFile *file; /* the inspector's */

    /* Its standing in one request. */
    const Place *place; /* the `prefer` directory that it was found in */
    int layout_rank;    /* from 1, among those where the environment installs it; else 0 */
    int search_rank;    /* from 1, in a search of the whole system for its soname; else 0 */
    bool loaded;
    bool loaders_choice; /* what would load without the module */
    bool named;          /* the file that the request singles out */
    bool on_run_path;
    bool beside_family; /* in the directory of a loaded member of its family */
    bool is_requester;
    bool judged;
    Loss loss;
    const char *loss_detail; /* the defect, symbol or dependency */

    /* For a loaded copy. */
    const char *asked_by;
    const Object *image; /* in memory, if this process loaded it */
    bool picked;         /* asked for by name on purpose, and so no duplicate */
} Copy;

typedef struct {
    const char *name;
    LibraryName parsed; /* its abi is the file's, where a path has no number */
    bool is_path;
    bool needed;         /* a DT_NEEDED entry, and not a dlopen */
    bool preload;        /* named in LD_PRELOAD */
    bool from_family;    /* the requester is one of the same family */
    int requester_major; /* as its DT_NEEDED entries show, or 0 */
} Request;

typedef struct Inspector Inspector;
struct Inspector {
    /* Why the copy cannot be loaded, or NULL. */
    const char *(*defect)(Inspector *, const Copy *);
    /* Unless `exact`, may stop at the minor where the rest is costly to learn. */
    Version (*version)(Inspector *, const Copy *, bool exact);
    /* Its CUDA major, or 0. */
    int (*major)(Inspector *, const Copy *);
    /* A symbol that the requester imports and the copy lacks, or NULL. */
    const char *(*lacks)(Inspector *, const Copy *);
    /* A DT_NEEDED entry of the copy's own that would go unmet, or would bring a foreign library
     * into the process; or NULL. */
    const char *(*bad_dependency)(Inspector *, const Copy *);
    /* Whether the first exports all that the second does. */
    bool (*covers)(Inspector *, const Copy *, const Copy *);
    /* One bit for each essential member of its family that lies beside it. */
    unsigned (*relatives)(Inspector *, const Copy *);
    bool (*lies_in)(Inspector *, const Copy *, const Place *);
    /* LOSS_STUB, LOSS_OUTDATED_DRIVER or LOSS_NONE. */
    Loss (*driver_flaw)(Inspector *, const Copy *);
    /* The major of the loaded cudart, or of another loaded library; else the environment's, or 0.
     */
    int (*likely_major)(Inspector *);
    /* The major that the program's own conda prefix declares, if it has the library in it. */
    int (*declared_major)(Inspector *);
    /* The system's copies beyond the loader's choice. Asked for at most once. */
    List (*further_copies)(Inspector *);
};

typedef struct {
    Request request;
    Rules rules;
    const char *policy_error;
    /* The loaded copies, those of the environment and of `prefer` in order, and the loader's. */
    List copies;
    const Copy *loaded_part; /* of the request's family: later parts must be of its release */
    bool jetson;
    bool thorough; /* give every copy its reason, and not only those that had to be looked at */
    Inspector *inspector;
} Situation;

typedef enum {
    WHY_LOADERS_CHOICE,
    WHY_AS_ASKED,
    WHY_LOADED,
    WHY_ENVIRONMENT,
    WHY_NEWER,
    WHY_PREFERRED,
    WHY_FAMILY,
    WHY_SYSTEM,
    WHY_REAL_DRIVER,
    WHY_NOTHING_BETTER,
    WHY_NOT_FOUND,
    /* Refusals. */
    WHY_BROKEN_POLICY,
    WHY_RULED_OUT,
    WHY_OTHER_RELEASE,
    WHY_PROBE,
    WHY_DUPLICATE,
} Why;

typedef struct {
    Why why;
    bool refused;
    const Copy *copy;    /* NULL if refused or not found */
    const Copy *culprit; /* in a refusal, the copy that was turned down */
    List copies;         /* all that were considered, each with its loss */
} Verdict;

Verdict decide(Arena *arena, const Situation *situation);

/* A version probe from one of a family's own stands for the soname; it names no file. */
bool request_names_a_copy(const Request *request);

/* The copy that would load without the module, or NULL. */
const Copy *verdict_original(const Verdict *verdict);

/* The copy that really loads: the verdict's only if it is enforced. */
const Copy *verdict_in_effect(const Verdict *verdict, Mode mode);

/* Whether the verdict differs from what would happen without the module. */
bool verdict_changes(const Verdict *verdict);

/* A loaded copy that this one would double, or NULL. */
const Copy *duplicated_by(const List *copies, const Copy *copy);
