/* `uv add` and `pixi add` have no dry run. So they get copies of the files that they edit, among
 * links to all else that is around those. The project itself then gets the result. */
#pragma once

#include "base/arena.h"
#include "base/list.h"

typedef struct {
    Arena *arena;
    const char *root; /* the copy of PATH is at ROOT/PATH */
    List texts;       /* of Change */
} ProjectCopy;

/* False after a complaint. */
bool project_copy_make(ProjectCopy *copy, const char *manifest, const List *files);

/* Sets the content of each text to that of its copy, with the line ends that the user's file has.
 */
void project_copy_read(const ProjectCopy *copy);
