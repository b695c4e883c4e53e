#include "policy/copies/driver_facts.h"

#include "base/arena.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "host/links.h"
#include "host/machine.h"
#include "host/object.h"
#include "host/symbols.h"
#include "policy/catalog/names.h"
#include "policy/copies/copy_facts.h"

static bool is_stub(Context *context, const Copy *copy)
{
    const Object *object = copy_object(context, copy);
    if (copy->file->status.size > 1024 * 1024UL || !object->dynamic)
        return false;
    Symbols symbols;
    symbols_read(&symbols, object);
    for (size_t i = symbols_import_end(&symbols); i-- > 0;)
        if (equal(symbols_import(&symbols, i), "ioctl"))
            return false;
    size_t cursor = 0;
    if (!object_next_needed(object, &cursor) &&
        equal(object_entry_string(object, DT_SONAME), "libcuda.so.1"))
        return true;
    const char *directory = path_parent(context->scratch, copy_real_path(context, copy));
    return equal(path_base(directory), "stubs");
}

/* Only libcuda carries the note; it speaks for the rest of its directory. */
static bool is_outdated_compatibility_driver(Context *context, const Copy *copy)
{
    Arena *scratch = context->scratch;
    Version kernel = machine_kernel_driver(scratch);
    if (!kernel.count)
        return false;
    const char *path = copy->path;
    if (!equal(copy->library->stem, "cuda"))
        path = path_join(scratch, path_parent(scratch, path), "libcuda.so.1");
    path = path_follow(scratch, path);
    Version version = catalog_parse(path).number;
    if (version.count < 2 || version.parts[0] < 100 || version_compare(version, kernel) >= 0)
        return false;

    Object object;
    object_open(&object, path);
    bool has_note = object_has_section(&object, ".note.cuda.fwd_compatibility");
    object_close(&object);
    return has_note;
}

Loss copy_driver_flaw(Context *context, const Copy *copy)
{
    if (is_stub(context, copy))
        return LOSS_STUB;
    return is_outdated_compatibility_driver(context, copy) ? LOSS_OUTDATED_DRIVER : LOSS_NONE;
}
