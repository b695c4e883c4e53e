/* The policy: what a user's YAML file says, and how that file is found. */
#pragma once

#include "catalog.h"
#include "environment.h"

typedef enum {
    PLACE_AUTO,
    PLACE_ENV,
    PLACE_SYSTEM,
    PLACE_NEWEST,
    PLACE_DIRECTORY,
} PlaceKind;

typedef struct {
    PlaceKind kind;
    const char *directory;
    const char *real_directory;
} Place;

typedef enum {
    MODE_ENFORCE,
    MODE_OBSERVE,
    MODE_OFF,
} Mode;

typedef enum {
    KEY_PREFER,
    KEY_REQUIRE,
    KEY_FORBID,
    KEY_DUPLICATES,
    KEY_MODE,
    KEY_PIN,
    KEY_COUNT,
} RuleKey;

typedef struct {
    int line; /* from 1; 0 for nowhere */
    int column;
} Position;

typedef struct {
    int major; /* 0 for any */
    bool major_is_env;
    Version at_least;
    Position major_at;
    Position at_least_at;
} Requirement;

typedef struct {
    List prefer; /* of Place; empty for auto */
    List forbid;
    Requirement require;
    bool refuse_duplicates;
    Mode mode;
    bool pin;
    Position written[KEY_COUNT];
} Rules;

/* An entry under `libraries`. */
typedef struct {
    const char *family; /* one of these two */
    const Library *library;
    int line;
    bool ignore;
    Rules rules;
} Section;

/* Zeroed, this is the built-in policy. */
typedef struct {
    const char *file;
    const char *error; /* file:line:column: cause. The rest is then as if built in */
    List warnings;
    Rules general;
    List sections;
    bool mode_is_overridden;
    Mode overriding_mode;
} Policy;

/* The rules for one library, with the defaults filled in. */
Rules policy_rules(const Policy *policy, const Library *library);

/* Whether the rules can turn a copy down. */
bool rules_restrict(const Rules *rules);

/* Gives `major: env` its value. The count is of the majors that the environment has. */
bool policy_needs_environment_major(const Policy *policy);
void policy_set_environment_major(Policy *policy, Arena *arena, int major, size_t count);

void policy_fail(Policy *policy, Arena *arena, Position at, const char *cause);

enum {
    POLICY_LARGEST = 256 * 1024,
    POLICY_DEEPEST = 16,
    POLICY_MOST_VALUES = 10000, /* with aliases expanded */
};

/* How much a file looks like one of ours. */
typedef struct {
    bool has_format_key; /* `cudaaudit:` */
    bool has_rule_key;   /* `prefer:`, `require:` or `forbid:` */
    bool is_empty;
} Likeness;

/* The process supplies ~ and ${VAR}. What the policy keeps is put in the arena. */
Policy policy_parse(Arena *arena, const Process *process, const char *file, const Text *content,
                    Likeness *likeness);

/* Finds and reads the policy of a process. `named` stands in for CUDAAUDIT_POLICY if not NULL. */
Policy policy_find(Machine *machine, const Environment *environment, const char *named);

/* The mode that a word names, or -1. */
int mode_from_word(const char *word);
