#include "cli/binaries/embedded.h"

#include <string.h>

#include "base/text.h"

typedef struct {
    Arena *arena;
    List *names;
} NameSearch;

/* A name within a sentence is an error message's, and one within a path is not searched for. */
static bool add_name(void *state, const char *bytes)
{
    NameSearch *search = state;
    size_t length = strnlen(bytes, SECTION_MATCH_ROOM);
    if (length == SECTION_MATCH_ROOM || bytes[-1] == ' ' || bytes[-1] == '/')
        return true;
    const char *suffix = strstr(bytes, ".so");
    if (suffix && bytes[length - 1] != '.' && !suffix[3 + strspn(suffix + 3, ".0123456789")] &&
        !strchr(bytes, ' ') && !list_has_string(search->names, bytes))
        list_add(search->arena, search->names, string_copy(search->arena, bytes));
    return true;
}

static bool set_found(void *found, const char *bytes)
{
    (void)bytes;
    *(bool *)found = true;
    return false;
}

List embedded_library_names(Arena *arena, const Sections *sections)
{
    List names = {0};
    section_search(&sections->constants, "lib", add_name, &(NameSearch){arena, &names});
    return names;
}

bool embedded_has_runtime(const Sections *sections)
{
    bool found = false;
    section_search(&sections->constants, "cudaErrorCudartUnloading", set_found, &found);
    return found;
}

/* cudaRuntimeGetVersion: if the argument is not NULL, store a constant there, and return 0. */
#define BEFORE_VERSION "\x48\x85\xff\x74\x0b\xc7\x07"
#define AFTER_VERSION "\x31\xc0\xc3"

static bool read_version(void *state, const char *bytes)
{
    uint32_t number;
    bytes += strlen(BEFORE_VERSION);
    memcpy(&number, bytes, sizeof number);
    if (memcmp(bytes + sizeof number, AFTER_VERSION, strlen(AFTER_VERSION)) != 0 || number < 9000 ||
        number >= 30000 || number % 10 || number % 1000 >= 200)
        return true;
    *(Version *)state = (Version){{(int)number / 1000, (int)number % 1000 / 10}, 2};
    return false;
}

Version embedded_runtime_version(const Sections *sections)
{
    Version version = NO_VERSION;
    section_search(&sections->code, BEFORE_VERSION, read_version, &version);
    return version;
}
