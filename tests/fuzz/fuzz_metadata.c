/* The first line is a file's name, and the whole is a RECORD. */
#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "fuzz.h"
#include "host/packages.h"
#include "policy/catalog/names.h"
#include "policy/catalog/package_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Arena arena = {0};
    const char *text = string_slice(&arena, (const char *)bytes, size);
    const char *name = string_slice(&arena, text, strcspn(text, "\n"));

    const Package *package = package_from_path(&arena, name);
    cuda_tag(package ? package->name : name, "-").parts[0];
    record_entries(&arena, text, name);
    record_entries(&arena, text, NULL);
    LibraryName library = catalog_parse(name);
    if (library.library)
        library_wheel(&arena, library.library, soname_major(library.library, library.abi));

    Text json = {.arena = &arena};
    text_add_json(&json, path_tidy(&arena, name));
    if (strchr(printable(&arena, text), '\n') || strchr(json.data, '\n'))
        __builtin_trap();
    arena_release(&arena);
    return 0;
}
