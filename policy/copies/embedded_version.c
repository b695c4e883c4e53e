#include "policy/copies/embedded_version.h"

#include <string.h>

#include "base/text.h"
#include "host/files.h"
#include "host/symbols.h"

/* nvJitLink exports __nvJitLinkCreate_12_4 and so on for each release up to its own. */
static Version from_nvjitlink_symbols(const Object *object)
{
    Symbols symbols;
    symbols_read(&symbols, object);
    Version highest = {0};
    for (size_t i = symbols_count(&symbols); i-- > 0;) {
        const char *name = symbols_export(&symbols, i);
        const char *at = name ? after_prefix(name, "__nvJitLinkCreate_") : NULL;
        int major = at ? read_number(&at) : -1;
        int minor = major > 0 && *at++ == '_' ? read_number(&at) : -1;
        Version version = {{major, minor}, 2};
        if (minor >= 0 && version_compare(version, highest) >= 0)
            highest = version;
    }
    return highest;
}

#if defined(__x86_64__)

enum {
    MOVE_CONSTANT = 0xc7, /* mov dword [register], constant */
    TO_FIRST_ARGUMENT = 0x07,
    TO_SECOND_ARGUMENT = 0x06,
    INSTRUCTION_SIZE = 6,
    CALL = 0xe8,
    JUMP = 0xe9,
    CALL_SIZE = 5,
    LARGEST_FUNCTION = 4096,
    START_OF_FUNCTION = 48,
    LARGEST_RUNTIME_CODE = 4 * 1024 * 1024,
};

typedef struct {
    unsigned char target;
    uint32_t least, most, step;
} Store;

/* The one value in range that the code stores through an argument, or -1 for none or several. */
static int stored_constant(Mapping code, Store store)
{
    int found = -1;
    if (code.size < INSTRUCTION_SIZE)
        return -1;
    const unsigned char *end = code.bytes + code.size - INSTRUCTION_SIZE + 1;
    for (const unsigned char *at = code.bytes; (at = memchr(at, MOVE_CONSTANT, (size_t)(end - at)));
         at++) {
        if (at[1] != store.target)
            continue;
        uint32_t value;
        memcpy(&value, at + 2, sizeof value);
        if (value < store.least || value > store.most || value % store.step)
            continue;
        if (found >= 0 && found != (int)value)
            return -1;
        found = (int)value;
    }
    return found;
}

static Mapping code_of(const Object *object, const char *function)
{
    Symbols symbols;
    symbols_read(&symbols, object);
    const Elf64_Sym *symbol = symbols_find(&symbols, function);
    size_t room = 0;
    const unsigned char *code = symbol ? object_at(object, symbol->st_value, &room) : NULL;
    return (Mapping){code, code && symbol->st_size < room ? symbol->st_size : room};
}

static const Store runtime_version = {TO_FIRST_ARGUMENT, 9000, 19999, 10};

static int stored_by_callee(const Object *object, const char *function, Store store)
{
    Symbols symbols;
    symbols_read(&symbols, object);
    const Elf64_Sym *symbol = symbols_find(&symbols, function);
    Mapping code = code_of(object, function);
    for (size_t at = 0; symbol && at + CALL_SIZE <= code.size && at < LARGEST_FUNCTION; at++) {
        if (code.bytes[at] != CALL && code.bytes[at] != JUMP)
            continue;
        int32_t distance;
        memcpy(&distance, code.bytes + at + 1, sizeof distance);
        Mapping callee;
        callee.bytes =
            object_at(object, symbol->st_value + at + CALL_SIZE + (uint64_t)distance, &callee.size);
        callee.size = callee.size < START_OF_FUNCTION ? callee.size : START_OF_FUNCTION;
        int value = stored_constant(callee, store);
        if (value > 0)
            return value;
    }
    return -1;
}

/* cudaRuntimeGetVersion calls an unnamed function to store 12080, for 12.8. Should a build put it
 * further away, all the code is searched. */
static Version from_runtime_code(const Object *object)
{
    int value = stored_by_callee(object, "cudaRuntimeGetVersion", runtime_version);
    for (size_t i = 0; value < 0 && i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || !segment->p_filesz ||
            segment->p_filesz > LARGEST_RUNTIME_CODE)
            continue;
        Mapping code = {object->file.bytes + segment->p_offset, segment->p_filesz};
        value = stored_constant(code, runtime_version);
    }
    return value > 0 ? (Version){{value / 1000, value % 1000 / 10}, 2} : NO_VERSION;
}

static Version from_nvrtc_code(const Object *object)
{
    Mapping code = code_of(object, "nvrtcVersion");
    int major = stored_constant(code, (Store){TO_FIRST_ARGUMENT, 9, 99, 1});
    int minor = stored_constant(code, (Store){TO_SECOND_ARGUMENT, 0, 99, 1});
    return major > 0 && minor >= 0 ? (Version){{major, minor}, 2} : NO_VERSION;
}

/* 22705 is 2.27.5; before 2.9 it was 2804 for 2.8.4. */
static Version from_nccl_code(const Object *object)
{
    int value = stored_constant(code_of(object, "ncclGetVersion"),
                                (Store){TO_FIRST_ARGUMENT, 2000, 99999, 1});
    int major_unit = value < 10000 ? 1000 : 10000;
    return value > 0 ? (Version){{value / major_unit, value % major_unit / 100, value % 100}, 3}
                     : NO_VERSION;
}

#endif

Version embedded_version(const Library *library, const Object *object)
{
    if (equal(library->stem, "nvJitLink"))
        return from_nvjitlink_symbols(object);
#if defined(__x86_64__)
    if (equal(library->stem, "cudart"))
        return from_runtime_code(object);
    if (equal(library->symbol_prefix, "nvrtc"))
        return from_nvrtc_code(object);
    if (equal(library->stem, "nccl"))
        return from_nccl_code(object);
#endif
    return NO_VERSION;
}
