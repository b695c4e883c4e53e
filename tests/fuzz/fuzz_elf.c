#include "base/arena.h"
#include "base/list.h"
#include "fuzz.h"
#include "host/object.h"
#include "host/symbols.h"
#include "policy/catalog/names.h"
#include "policy/copies/embedded_version.h"
#include "policy/copies/imports.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Object object;
    if (object_parse(&object, bytes, size))
        return 0;
    Arena arena = {0};
    size_t cursor = 0;
    int entries = 0;
    for (const char *entry; entries++ < 8 && (entry = object_next_needed(&object, &cursor));) {
        List imports = imports_from(&arena, &object, entry);
        imports_missing(&arena, &imports, &object);
    }
    Symbols symbols;
    symbols_read(&symbols, &object);
    for (size_t i = 0, count = symbols_count(&symbols); i < count && i < 64; i++)
        if (symbols_export(&symbols, i))
            symbols_find(&symbols, symbols_export(&symbols, i));

    const char *stems[] = {"cudart", "nvrtc", "nvJitLink", "nccl"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        embedded_version(catalog_find(stems[i]), &object);
    object_major(&object);
    object_section(&object, ".note.cuda.fwd_compatibility");
    arena_release(&arena);
    return 0;
}
