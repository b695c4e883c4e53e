#include "policy/advice/labels.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/version.h"
#include "host/links.h"
#include "policy/catalog/libraries.h"
#include "policy/catalog/names.h"
#include "policy/copies/provenance.h"

const char *origin_name(Origin origin)
{
    static const char names[][12] = {"env", "bundle", "env", "preferred", "system"};
    return names[origin];
}

const char *copy_version_text(Context *context, const Copy *copy)
{
    const char *text = version_text(context->scratch, copy_version(context, copy, true));
    return text ? text : "?";
}

const char *copy_soname(Arena *arena, const Copy *copy)
{
    return copy->library->traits & TRAIT_MANY ? path_base(copy->path)
                                              : library_soname(arena, copy->library, copy->abi);
}

const char *path_for_reader(Context *context, const char *path)
{
    path = path_plain(context->scratch, path);
    const char *start = context->machine.process->start_directory;
    const char *inside = start && start[1] ? path_within(path, start) : NULL;
    return inside && *inside ? inside : path;
}

const char *path_argument(Context *context, const char *path)
{
    path = path_for_reader(context, path);
    return *path == '-' ? format(context->scratch, "./%s", path) : path;
}

const char *path_word(Context *context, const char *path)
{
    return shell_word(context->scratch, path_argument(context, path));
}
