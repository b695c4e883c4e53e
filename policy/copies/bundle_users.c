#include "policy/copies/bundle_users.h"

#include <string.h>

#include "base/arena.h"
#include "base/faults.h"
#include "base/list.h"
#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/listing.h"
#include "host/machine.h"
#include "host/object.h"
#include "host/packages.h"
#include "host/search.h"
#include "policy/copies/copy_facts.h"
#include "policy/copies/imports.h"
#include "policy/copies/provenance.h"

typedef struct {
    Context *context;
    const Object *provider;
    const char *name;
} Trial;

static bool serves_file(const Trial *trial, const char *path)
{
    Object user;
    if (!strstr(path_base(path), ".so") || object_open(&user, path))
        return !fault_noted();
    Arena *scratch = trial->context->scratch;
    List imports = search_needed_entry(&user, trial->name)
                       ? imports_from(scratch, &user, trial->name)
                       : (List){0};
    bool serves = !imports_missing(scratch, &imports, trial->provider).count;
    object_close(&user);
    return serves;
}

static bool serves_directory(const Trial *trial, const char *directory)
{
    List paths = machine_glob(&trial->context->machine, trial->context->scratch, directory, "");
    FOR_EACH (const char, path, &paths)
        if (!serves_file(trial, path))
            return false;
    return true;
}

static const char *text_of(Text *text, const Package *package, const char *file)
{
    text_cut(text, 0);
    file_read(path_join(text->arena, package->metadata, file), (size_t)16 << 20, text);
    return text_string(text);
}

static bool names_as_requirement(Arena *scratch, const char *metadata, const char *name)
{
    List lines = metadata_values(scratch, metadata, "Requires-Dist");
    FOR_EACH (const char, line, &lines) {
        PackageRequirement requirement;
        if (requirement_parse(scratch, line, &requirement) && equal(requirement.name, name))
            return true;
    }
    return false;
}

static bool serves_package(const Trial *trial, const char *site, const Package *package)
{
    Arena *scratch = trial->context->scratch;
    List entries =
        record_entries(scratch, text_of(&(Text){.arena = scratch}, package, "RECORD"), NULL);
    FOR_EACH (const RecordEntry, entry, &entries)
        if (!serves_file(trial, path_join(scratch, site, entry->path)))
            return false;
    return true;
}

/* Plug-ins, which require the wheel, may link to its copy too. */
static bool serves_wheel(const Trial *trial, const char *site, const char *bundled)
{
    Arena *scratch = trial->context->scratch;
    const Package *owner = likely_owner(trial->context, bundled);
    owner = owner ? owner : owner_among(trial->context, bundled, "");
    if (!owner || !serves_package(trial, site, owner))
        return false;
    Text text = {.arena = scratch};
    List packages = packages_in(&trial->context->machine, scratch, site, "");
    FOR_EACH (const Package, package, &packages)
        if (names_as_requirement(scratch, text_of(&text, package, "METADATA"), owner->name) &&
            !serves_package(trial, site, package))
            return false;
    return !fault_noted();
}

bool serves_all_users(Context *context, const Copy *copy, const Copy *bundled,
                      const char *requester)
{
    Arena *scratch = context->scratch;
    const char *path = path_tidy(scratch, bundled->path);
    const Trial trial = {context, copy_object(context, copy), path_base(path)};
    const char *site = site_around(scratch, path);
    if (!site)
        return serves_directory(&trial, path_parent(scratch, path)) &&
               serves_directory(&trial, path_parent(scratch, requester));

    /* The name holds a hash of the content, so other wheels may carry the same. */
    const Listing *listing = directory_list(&context->machine.listings, site);
    for (const char *name = NULL; (name = listing_next(listing, name));) {
        const char *twin =
            ends_with(name, ".libs") ? format(scratch, "%s/%s/%s", site, name, trial.name) : path;
        if (!equal(twin, path) && file_exists(twin) && !serves_wheel(&trial, site, twin))
            return false;
    }
    return serves_wheel(&trial, site, path);
}
