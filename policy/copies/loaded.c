#include "policy/copies/loaded.h"

#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "host/files.h"
#include "host/object.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/provenance.h"
#include "policy/decide/rule_family.h"

const LoadedCopy *loaded_add(Loaded *loaded, LoadedCopy copy)
{
    LoadedCopy *entry = among(&loaded->copies, &copy.copy);
    if (entry)
        return entry;
    entry = loaded->spare.count ? loaded->spare.items[--loaded->spare.count]
                                : ARENA_NEW(loaded->arena, LoadedCopy);
    if (entry)
        *entry = copy;
    list_add(loaded->arena, &loaded->copies, entry);
    return entry;
}

void loaded_remove(Loaded *loaded, const LoadedCopy *copy)
{
    if (list_has(&loaded->copies, copy))
        list_add(loaded->arena, &loaded->spare, copy);
    list_remove(&loaded->copies, copy);
}

const LoadedCopy *loaded_with_soname(Context *context, const List *copies, const char *soname)
{
    FOR_EACH (const LoadedCopy, loaded, copies)
        if (equal(object_entry_string(copy_object(context, &loaded->copy), DT_SONAME), soname))
            return loaded;
    return NULL;
}

static bool releases_differ(Context *context, const Copy *a, const Copy *b)
{
    if (same_path(path_parent(context->scratch, a->path), path_parent(context->scratch, b->path)))
        return false;
    Version first = copy_version(context, a, true);
    Version second = copy_version(context, b, true);
    return first.count && second.count && version_compare(first, second) != 0;
}

const LoadedCopy *loaded_of_other_release(Context *context, const List *copies, const Copy *copy)
{
    FOR_EACH (const LoadedCopy, other, copies)
        if (family_must_share_release(&other->copy, copy) &&
            releases_differ(context, &other->copy, copy))
            return other;
    return NULL;
}
