#include "policy/copies/bundle_users.h"

#include <string.h>

#include "base/arena.h"
#include "base/faults.h"
#include "base/list.h"
#include "base/path.h"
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

/* The text of the RECORD that lists a file, or NULL. A package is most often named like its
 * directory, which saves reading every one. */
static const char *record_that_lists(Context *context, const char *site, const char *file)
{
    Arena *scratch = context->scratch;
    const char *starts[] = {string_slice(scratch, file, strnlen(file, 4)), ""};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        List packages = packages_in(&context->machine, scratch, site, starts[i]);
        FOR_EACH (const Package, package, &packages) {
            Text record = {.arena = scratch};
            RecordEntry entry;
            int error = file_read(path_join(scratch, package->metadata, "RECORD"), (size_t)16 << 20,
                                  &record);
            if (!error && record_find(scratch, text_string(&record), file, &entry))
                return record.data;
        }
    }
    return NULL;
}

static bool serves_wheel(const Trial *trial, const char *site, const char *bundled)
{
    Arena *scratch = trial->context->scratch;
    const char *record = record_that_lists(trial->context, site, path_within(bundled, site));
    List lines = string_split(scratch, record, "\n");
    FOR_EACH (const char, line, &lines) {
        const char *comma = strchr(line, ',');
        if (comma &&
            !serves_file(trial, path_join(scratch, site,
                                          string_slice(scratch, line, (size_t)(comma - line)))))
            return false;
    }
    return record != NULL;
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
