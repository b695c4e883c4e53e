#include "policy/advice/installer.h"

#include <string.h>

#include "base/list.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "host/environment.h"
#include "host/files.h"
#include "policy/advice/labels.h"

const char *pip_command(Context *context, const char *verb)
{
    Arena *scratch = context->scratch;
    const char *prefix = environment_prefix(&context->environment);
    const char *yes = equal(verb, "uninstall") ? " -y" : "";
    if (!prefix)
        return format(scratch, "pip %s%s", verb, yes);
    const char *python =
        shell_word(scratch, path_for_reader(context, path_join(scratch, prefix, "bin/python")));
    /* uv makes its environments without pip. */
    if (is_venv(scratch, prefix) && !file_exists(path_join(scratch, prefix, "bin/pip")))
        return format(scratch, "uv pip %s --python %s", verb, python);
    return format(scratch, "%s -m pip %s%s", python, verb, yes);
}

const char *conda_tool(Arena *arena, const char *prefix)
{
    Text history = {.arena = arena};
    file_read(path_join(arena, prefix, "conda-meta/history"), 512, &history);
    const char *command = strstr(text_string(&history), "# cmd: ");
    List words = string_split(arena, command ? command + strlen("# cmd: ") : "", " \n");
    const char *tool = words.count ? path_base(words.items[0]) : "";
    return equal(tool, "micromamba") || equal(tool, "mamba") ? tool : "conda";
}
