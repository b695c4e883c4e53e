#include "host/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "base/faults.h"
#include "base/sys.h"

static void read_names(const char *path, Listing *listing)
{
    int fd = sys_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    /* Small, because this may run on a thread's small stack. */
    _Alignas(struct dirent64) char buffer[4096];
    for (long size; (size = SYS_RETRIED(getdents64, fd, buffer, sizeof buffer)) > 0;) {
        for (const char *entry = buffer; entry < buffer + size;) {
            const char *name = entry + offsetof(struct dirent64, d_name);
            if (*name != '.' || (name[1] && !equal(name, ".."))) {
                text_add_bytes(&listing->names, name, strlen(name) + 1);
                text_add_bytes(&listing->types, entry + offsetof(struct dirent64, d_type), 1);
            }
            unsigned short length;
            memcpy(&length, entry + offsetof(struct dirent64, d_reclen), sizeof length);
            entry += length;
        }
    }
    SYS(close, fd);
}

const Listing *directory_list(Listings *listings, const char *path)
{
    static const Listing nothing;
    Listing *listing = map_get(&listings->by_path, path);
    if (listing && listing->epoch == listings->epoch)
        return listing;

    FileStatus status;
    bool exists = file_status(path, &status) == 0;
    if (!listing) {
        listing = exists ? ARENA_NEW(listings->arena, Listing) : NULL;
        if (!listing)
            return &nothing;
        listing->names.arena = listing->types.arena = listings->arena;
        map_put(listings->arena, &listings->by_path, string_copy(listings->arena, path), listing);
    }
    listing->epoch = listings->epoch;
    if (!same_content(&listing->status, &status)) {
        listing->status = status;
        text_cut(&listing->names, 0);
        text_cut(&listing->types, 0);
        read_names(path, listing);
    }
    return listing;
}

const char *listing_next(const Listing *listing, const char *previous)
{
    if (!listing->names.length)
        return NULL;
    const char *next = previous ? previous + strlen(previous) + 1 : listing->names.data;
    return next < listing->names.data + listing->names.length ? next : NULL;
}
