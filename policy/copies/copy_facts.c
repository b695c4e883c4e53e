#include "policy/copies/copy_facts.h"

#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/text.h"
#include "host/listing.h"
#include "host/machine.h"
#include "host/symbols.h"
#include "policy/catalog/libraries.h"
#include "policy/decide/candidate.h"

const FileStatus *copy_status(const Copy *copy)
{
    return &copy->file->status;
}

bool same_copy(const Copy *a, const Copy *b)
{
    return same_file(&a->file->status, &b->file->status);
}

void *among(const List *list, const Copy *copy)
{
    _Static_assert(!offsetof(Candidate, copy) && !offsetof(LoadedCopy, copy),
                   "each starts with its Copy");
    FOR_EACH (Copy, other, list)
        if (same_copy(other, copy))
            return other;
    return NULL;
}

const CopyFile *copy_examined(Context *context, const Copy *copy)
{
    if (!copy->file->examined)
        file_cache_open(&context->files, copy->file);
    return copy->file;
}

Version abi_of_file(Context *context, CopyFile *file, LibraryName name)
{
    if (name.abi.count)
        return name.abi;
    LibraryName soname = copy_examined(context, &(Copy){.file = file})->soname;
    return soname.library == name.library ? soname.abi : NO_VERSION;
}

const Object *copy_object(Context *context, const Copy *copy)
{
    return copy->file->image ? copy->file->image : file_cache_open(&context->files, copy->file);
}

bool copy_is_replaced(Context *context, const Copy *copy)
{
    const CopyFile *now = file_cache_find(&context->files, copy->path);
    return !now || !same_file(&now->status, &copy->file->status);
}

const char *copy_defect(Context *context, const Copy *copy)
{
    /* The loader is led to a loaded copy by its path, and would load whatever is there now. */
    if (copy->file->image)
        return copy_is_replaced(context, copy) ? "deleted or replaced since it was loaded" : NULL;

    const CopyFile *file = copy_examined(context, copy);
    if (file->defect)
        return file->defect;
    if (file->soname.library == copy->library && file->soname.abi.count && copy->abi.count &&
        file->soname.abi.parts[0] != copy->abi.parts[0])
        return format(context->scratch, "it is really %s",
                      library_soname(context->scratch, copy->library, file->soname.abi));
    return NULL;
}

const char *copy_real_directory(Context *context, const Copy *copy)
{
    Arena *scratch = context->scratch;
    CopyFile *file = copy->file;
    if (!file->real_directory)
        file->real_directory =
            string_copy(context->machine.memory,
                        machine_real_path(&context->machine, path_parent(scratch, file->path)));
    return file->real_directory;
}

const char *copy_real_path(Context *context, const Copy *copy)
{
    return machine_real_path(&context->machine, copy->path);
}

bool copy_lies_in(Context *context, const Copy *copy, const Place *place)
{
    return (!strstr(copy->path, "/..") && path_within(copy->path, place->directory)) ||
           path_within(copy_real_directory(context, copy), place->real_directory) ||
           path_within(copy_real_path(context, copy), place->real_directory);
}

bool copy_covers(Context *context, const Copy *a, const Copy *b)
{
    Symbols has;
    Symbols wanted;
    symbols_read(&has, copy_object(context, a));
    symbols_read(&wanted, copy_object(context, b));
    for (size_t i = symbols_count(&wanted); i-- > 0;) {
        /* Which C++ helpers and linker marks leak out varies from build to build. */
        const char *name = symbols_export(&wanted, i);
        if (name && (name[0] != '_' || name[1] == '_') && !equal(name, "__bss_start") &&
            wanted.table[i].st_shndx != SHN_ABS && !symbols_find(&has, name))
            return false;
    }
    return wanted.table != NULL;
}

unsigned copy_relatives(Context *context, const Copy *copy)
{
    const char *directory = path_parent(context->scratch, copy->path);
    const Listing *listing = directory_list(&context->machine.listings, directory);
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
