/* A copy's file: whether it is sound, where it really is, and what lies beside it. */
#include "policy/copy_file.h"

#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "host/links.h"
#include "host/listing.h"
#include "host/machine.h"
#include "host/symbols.h"
#include "policy/catalog/names.h"

static CopyFile *look_at(Resolver *resolver, const char *path)
{
    FileStatus status;
    if (file_status(path, &status) != 0)
        return NULL;
    CopyFile *file = map_get(&resolver->files, path);
    if (file && same_content(&file->status, &status) && file->status.mode == status.mode)
        return file;

    /* A loaded copy may still refer to the facts about the file that used to be here. */
    Arena *memory = resolver->machine.memory;
    const char *kept = file ? file->path : string_copy(memory, path);
    if (!(file = ARENA_NEW(memory, CopyFile)))
        return NULL;
    *file = (CopyFile){.path = kept, .status = status};
    map_put(memory, &resolver->files, kept, file);
    return file;
}

CopyFile *copy_file_at(Resolver *resolver, const char *path)
{
    static const char nothing;
    void *known = map_get(&resolver->looked_at, path);
    if (known)
        return known == &nothing ? NULL : known;
    CopyFile *file = look_at(resolver, path);
    Arena *scratch = resolver->scratch;
    map_put(scratch, &resolver->looked_at, string_copy(scratch, path),
            file ? (void *)file : &nothing);
    return file;
}

const FileStatus *copy_status(const Copy *copy)
{
    return &copy->file->status;
}

Copy *copy_among(const List *copies, const CopyFile *file)
{
    FOR_EACH (Copy, copy, copies)
        if (same_file(&copy->file->status, &file->status))
            return copy;
    return NULL;
}

const Copy *copy_with_file(const List *copies, const Copy *copy)
{
    return copy_among(copies, copy->file);
}

const Object *copy_file_object(Resolver *resolver, const Copy *copy)
{
    CopyFile *file = copy->file;
    if (file->is_open)
        return &file->object;
    file->is_open = true;
    list_add(resolver->scratch, &resolver->open_files, file);
    file->defect = object_open(&file->object, file->path);
    file->loader_skips =
        equal(file->defect, DEFECT_FOREIGN) || equal(file->defect, DEFECT_UNREADABLE);
    /* Lack of memory or descriptors passes, so only a sound file is not looked at again. */
    file->examined = !file->defect;

    const char *soname = object_entry_string(&file->object, DT_SONAME);
    LibraryName name = catalog_parse(soname ? soname : "");
    file->soname_abi = name.library == copy->library ? name.abi : NO_VERSION;
    return &file->object;
}

const CopyFile *copy_examined(Resolver *resolver, const Copy *copy)
{
    if (!copy->file->examined)
        copy_file_object(resolver, copy);
    return copy->file;
}

const Object *copy_object(Resolver *resolver, const Copy *copy)
{
    return copy->image ? copy->image : copy_file_object(resolver, copy);
}

const Copy *copy_with_soname(Resolver *resolver, const List *copies, const char *soname)
{
    FOR_EACH (const Copy, copy, copies)
        if (equal(object_entry_string(copy_object(resolver, copy), DT_SONAME), soname))
            return copy;
    return NULL;
}

const char *copy_defect(Resolver *resolver, const Copy *copy)
{
    /* The loader is led to a loaded copy by its path, and would load whatever is there now. */
    FileStatus status;
    if (copy->image)
        return file_status(copy->path, &status) == 0 && same_file(&status, &copy->file->status)
                   ? NULL
                   : "deleted or replaced since it was loaded";

    const CopyFile *file = copy_examined(resolver, copy);
    if (file->defect)
        return file->defect;
    if (file->soname_abi.count && copy->abi.count &&
        file->soname_abi.parts[0] != copy->abi.parts[0])
        return format(resolver->scratch, "it is really %s",
                      library_soname(resolver->scratch, copy->library, file->soname_abi));
    return NULL;
}

const char *copy_real_directory(Resolver *resolver, const Copy *copy)
{
    Arena *scratch = resolver->scratch;
    CopyFile *file = copy->file;
    if (!file->real_directory)
        file->real_directory =
            string_copy(resolver->machine.memory,
                        machine_real_path(&resolver->machine, path_parent(scratch, file->path)));
    return file->real_directory;
}

const char *copy_real_path(Resolver *resolver, const Copy *copy)
{
    return machine_real_path(&resolver->machine, copy->path);
}

bool copy_lies_in(Resolver *resolver, const Copy *copy, const Place *place)
{
    return (!strstr(copy->path, "/..") && path_within(copy->path, place->directory)) ||
           path_within(copy_real_directory(resolver, copy), place->real_directory) ||
           path_within(copy_real_path(resolver, copy), place->real_directory);
}

bool copy_covers(Resolver *resolver, const Copy *a, const Copy *b)
{
    Symbols has;
    Symbols wanted;
    symbols_read(&has, copy_object(resolver, a));
    symbols_read(&wanted, copy_object(resolver, b));
    for (size_t i = symbols_count(&wanted); i-- > 0;) {
        /* Which C++ helpers and linker marks leak out varies from build to build. */
        const char *name = symbols_export(&wanted, i);
        if (name && (name[0] != '_' || name[1] == '_') && !equal(name, "__bss_start") &&
            wanted.table[i].st_shndx != SHN_ABS && !symbols_find(&has, name))
            return false;
    }
    return wanted.table != NULL;
}

unsigned copy_relatives(Resolver *resolver, const Copy *copy)
{
    const char *directory = path_parent(resolver->scratch, copy->path);
    const Listing *listing = directory_list(&resolver->machine.listings, directory);
    unsigned relatives = 0;
    for (const char *file = NULL; (file = listing_next(listing, file));) {
        LibraryName name = catalog_parse(file);
        /* A family's rows are neighbours in the table, and fewer than the bits here. */
        if (name.library && name.abi.count && name.library->traits & TRAIT_ESSENTIAL &&
            same_family(name.library, copy->library) &&
            sonames_go_together(name.library, name.abi, copy->library, copy->abi))
            relatives |= 1U << (name.library - catalog_at(0)) % 32;
    }
    return relatives;
}

static bool are_split(Resolver *resolver, const Copy *a, const Copy *b)
{
    if (a->library == b->library || !same_family(a->library, b->library) ||
        (a->library->traits | b->library->traits) & (TRAIT_DRIVER | TRAIT_PICKED) ||
        !sonames_go_together(a->library, a->abi, b->library, b->abi))
        return false;
    /* A front library, like cuDNN's, only opens the parts, and wheels bundle it alone. */
    if ((a->library->traits ^ b->library->traits) & TRAIT_PART)
        return false;
    Arena *scratch = resolver->scratch;
    if (same_path(path_parent(scratch, a->path), path_parent(scratch, b->path)))
        return false;
    Version first = copy_version(resolver, a, true);
    Version second = copy_version(resolver, b, true);
    return first.count && second.count && version_compare(first, second) != 0;
}

const Copy *split_from(Resolver *resolver, const List *others, const Copy *copy)
{
    FOR_EACH (const Copy, other, others)
        if (are_split(resolver, other, copy))
            return other;
    return NULL;
}

static bool is_stub(Resolver *resolver, const Copy *copy)
{
    const Object *object = copy_object(resolver, copy);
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
    const char *directory = path_parent(resolver->scratch, copy_real_path(resolver, copy));
    return equal(path_base(directory), "stubs");
}

/* Only libcuda carries the note; it speaks for the rest of its directory. */
static bool is_outdated_compatibility_driver(Resolver *resolver, const Copy *copy)
{
    Arena *scratch = resolver->scratch;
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

Loss copy_driver_flaw(Resolver *resolver, const Copy *copy)
{
    if (is_stub(resolver, copy))
        return LOSS_STUB;
    return is_outdated_compatibility_driver(resolver, copy) ? LOSS_OUTDATED_DRIVER : LOSS_NONE;
}
