#include "cli/common/python_hook.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "host/files.h"
#include "host/links.h"
#include "host/listing.h"

#define MODULE_LINE "\n# format 2, module "
#define INSIDE_LINE "\n# in the environment "
#define CALIBRATIONS_LINE "\n# calibrations "

enum {
    MOST_CALIBRATIONS = 16
};

/* Python runs a line that starts with "import", twice in a venv, and prints any error that escapes.
 * Each start compiles it, so it is short. audit/python_entry.c is the other half. */
static const char CODE[] =
    "import sys; hasattr(sys, '_cudaaudit') or exec('"
    "for path in paths:\\n"
    " try:\\n"
    "  import _imp, os, sys\\n"
    "  path = os.path.join(sys.prefix, os.fsdecode(path))\\n"
    "  try: _imp.create_dynamic(type(sys.implementation)(name=\"_cudaaudit\", origin=path))\\n"
    "  except SystemError: pass\\n"
    "  sys._cudaaudit(calibrations); break\\n"
    " except Exception: pass', ";

/* Only ASCII, as Python reads the file in the locale's encoding. */
static const char *escaped(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        text_format(&text, *at < 128 && (isalnum(*at) || strchr("/._-+, ", *at)) ? "%c" : "\\x%02x",
                    *at);
    return text_string(&text);
}

static const char *field(Arena *arena, const char *content, const char *start)
{
    const char *at = strstr(content, start);
    if (!at)
        return NULL;
    Text text = {.arena = arena};
    for (at += strlen(start); *at && *at != '\n'; at++) {
        char byte = *at;
        if (after_prefix(at, "\\x") && isxdigit((unsigned char)at[2]) &&
            isxdigit((unsigned char)at[3])) {
            byte = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        }
        text_add_bytes(&text, &byte, 1);
    }
    return text_string(&text);
}

List python_hook_paths(Arena *arena, const char *prefix)
{
    List paths = {0};
    Map seen = {0};
    const char *lib = path_join(arena, prefix, "lib");
    const Listing *listing = directory_list(&(Listings){.arena = arena}, lib);
    for (const char *name = NULL; (name = listing_next(listing, name));) {
        const char *site = format(arena, "%s/%s/site-packages", lib, name);
        /* conda links python3.1 to python3.12. */
        if (after_prefix(name, "python3") && is_directory(site) &&
            map_add_new(arena, &seen, path_real(arena, site)))
            list_add(arena, &paths, path_join(arena, site, "cudaaudit.pth"));
    }
    return paths;
}

PythonHook python_hook_read(Arena *arena, const char *path)
{
    const char *content = file_text(arena, path, (size_t)1 << 16);
    return (PythonHook){field(arena, content, MODULE_LINE), field(arena, content, INSIDE_LINE),
                        field(arena, content, CALIBRATIONS_LINE)};
}

static const char *merged(Arena *arena, const char *earlier, const char *calibration)
{
    List words = string_split(arena, earlier, " ");
    if (!calibration || list_has_string(&words, calibration))
        return earlier ? earlier : "";
    Text text = {.arena = arena};
    text_add(&text, calibration);
    const char *same_loader = string_slice(arena, calibration, strcspn(calibration, ",") + 1);
    for (size_t i = 0; i < words.count && i + 1 < MOST_CALIBRATIONS; i++)
        if (!after_prefix(words.items[i], same_loader))
            text_format(&text, " %s", (const char *)words.items[i]);
    return text_string(&text);
}

const char *python_hook_text(Arena *arena, const char *prefix, const char *module,
                             const char *calibration, const PythonHook *earlier)
{
    const char *inside = path_within(module, path_real(arena, prefix));
    const char *calibrations = escaped(arena, merged(arena, earlier->calibrations, calibration));
    Text text = {.arena = arena};
    text_add(&text, "# Written by `cudaaudit enable`, and removed by `cudaaudit disable`.");
    text_format(&text, MODULE_LINE "%s", escaped(arena, module));
    if (inside)
        text_format(&text, INSIDE_LINE "%s", escaped(arena, inside));
    text_format(&text, CALIBRATIONS_LINE "%s\n%s{'paths': [b'%s'", calibrations, CODE,
                escaped(arena, module));
    if (inside)
        text_format(&text, ", b'%s'", escaped(arena, inside));
    text_format(&text, "], 'calibrations': b'%s'})\n", calibrations);
    return text_string(&text);
}
