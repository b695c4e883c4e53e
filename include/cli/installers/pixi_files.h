/* What a pixi project's manifest says of a package. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/requirements.h"
#include "cli/common/toml.h"

typedef struct {
    Arena *arena;
    const char *environment;
    const Toml *tables; /* of the manifest */
    const Toml *own;    /* those of them that are pixi's */
    List listed;        /* each package of each feature */
} PixiFiles;

PixiFiles pixi_files_read(Arena *arena, const char *manifest, const char *environment);

/* The feature that lists the package, or NULL. Best is the one named after the environment. */
const char *pixi_feature_with(const PixiFiles *files, const char *name);

/* Reads the feature's line for a wheel; its name is NULL if there is none. False if `pixi add`
 * cannot write such a line: it names a source, is for one target, is in one of the project's
 * extras, or is one of several. */
bool pixi_wheel_line(const PixiFiles *files, const char *feature, const char *name,
                     PackageRequirement *line);

/* Whether the feature's tables hold nothing but these packages. */
bool pixi_feature_has_only(const PixiFiles *files, const char *feature, const List *names);

/* The feature named after the environment, else "default". */
const char *pixi_feature_for_new(const PixiFiles *files);
