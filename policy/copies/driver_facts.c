#include "policy/copies/driver_facts.h"

#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "host/files.h"
#include "host/machine.h"
#include "host/object.h"
#include "host/symbols.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/provenance.h"

static const char *find_text(Mapping bytes, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at + length <= bytes.size; at++)
        if (bytes.bytes[at] == (unsigned char)*text && memcmp(bytes.bytes + at, text, length) == 0)
            return (const char *)bytes.bytes + at;
    return NULL;
}

static bool is_stub(Context *context, const Copy *copy)
{
    if (copy->file->status.size > 1024 * 1024UL)
        return false;
    const Object *object = copy_object(context, copy);
    if (!object->dynamic)
        return false;
    Symbols symbols;
    symbols_read(&symbols, object);
    for (size_t i = symbols_import_end(&symbols); i-- > 0;)
        if (equal(symbols_import(&symbols, i), "ioctl"))
            return false;
    /* libcuda's needs no library. NVML's does, in order to print that it is a stub. */
    size_t cursor = 0;
    if (!object_next_needed(object, &cursor) &&
        equal(object_entry_string(object, DT_SONAME), "libcuda.so.1"))
        return true;
    if (find_text(object_section(object, ".rodata"), " is a stub library"))
        return true;
    const char *directory = path_parent(context->scratch, copy_real_path(context, copy));
    return equal(path_base(directory), "stubs");
}

/* The note is JSON with the kernel branches that it serves, as in "driver":[535,570]. Older
 * compatibility drivers have none, and so may serve any. */
static bool may_serve_branch(Arena *arena, const char *path, int branch)
{
    Object object;
    object_open(&object, path);
    Mapping note = object_section(&object, ".note.cuda.fwd_compatibility");
    const char *key = find_text(note, "\"driver\"");
    const char *list =
        key ? string_slice(arena, key, (size_t)((const char *)note.bytes + note.size - key)) : "";
    object_close(&object);

    bool lists_any = false;
    for (const char *at = strchr(list, '['); at && *at && *at != ']';) {
        int number = read_number(&at);
        if (number == branch)
            return true;
        lists_any |= number >= 0;
        at += number < 0;
    }
    return !lists_any;
}

static bool has_only_consumer_cards(Machine *machine)
{
    List models = machine_gpu_models(machine);
    FOR_EACH (const char, model, &models)
        if (!strstr(model, "GeForce") && !strstr(model, "TITAN"))
            return false;
    return models.count != 0;
}

Loss copy_driver_flaw(Context *context, const Copy *copy)
{
    if (is_stub(context, copy))
        return LOSS_STUB;
    Arena *scratch = context->scratch;
    Version version = copy_version(context, copy, false);
    Version kernel =
        version.count && !context->jetson ? machine_kernel_driver(scratch) : NO_VERSION;
    int order = version_compare(version, kernel);
    if (order <= 0)
        return order < 0 ? LOSS_OUTDATED_DRIVER : LOSS_NONE;

    /* Only libcuda carries the note; it speaks for the rest of its directory. */
    const char *libcuda = copy->path;
    if (!equal(copy->library->stem, "cuda"))
        libcuda = path_join(scratch, path_parent(scratch, libcuda), "libcuda.so.1");
    if (!may_serve_branch(scratch, libcuda, kernel.parts[0]))
        return LOSS_NOT_FOR_KERNEL;
    return has_only_consumer_cards(&context->machine) ? LOSS_NOT_FOR_GPU : LOSS_NONE;
}
