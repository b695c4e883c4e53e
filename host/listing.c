#include "host/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/faults.h"
#include "base/path.h"
#include "base/sys.h"

static bool read_names(const char *path, Listing *listing)
{
    int fd = sys_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return false;
    /* Small, because this may run on a thread's small stack. */
    _Alignas(struct dirent64) char buffer[4096];
    long size;
    while ((size = SYS_RETRIED(getdents64, fd, buffer, sizeof buffer)) > 0) {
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
    return size == 0 && !arena_exhausted();
}

/* With `most` not 0, a directory whose size is larger is left unread. */
static const Listing *list_up_to(Listings *listings, const char *path, uint64_t most)
{
    static const Listing nothing;
    Listing *listing = map_get(&listings->by_path, path);
    if (listing && listing->epoch == listings->epoch)
        return listing;

    FileStatus status;
    int error = file_status(path, &status);
    if (!listing) {
        if ((most && status.size > most) || !(listing = ARENA_NEW(listings->arena, Listing)))
            return &nothing;
        listing->names.arena = listing->types.arena = listings->arena;
        map_put(listings->arena, &listings->by_path, string_copy(listings->arena, path), listing);
    }
    listing->epoch = listings->epoch;
    if (error || !same_content(&listing->status, &status) ||
        listing->status.changed != status.changed) {
        listing->status = status;
        text_cut(&listing->names, 0);
        text_cut(&listing->types, 0);
        listing->is_whole =
            error ? error == -ENOENT || error == -ENOTDIR : read_names(path, listing);
    }
    return listing;
}

const Listing *directory_list(Listings *listings, const char *path)
{
    return list_up_to(listings, path, 0);
}

static bool lacks(const Listing *listing, const char *wanted)
{
    for (const char *name = NULL; (name = listing_next(listing, name));)
        if (*name == *wanted && equal(name, wanted))
            return false;
    return listing->is_whole;
}

typedef struct {
    uint32_t name; /* the hash of the file that it last lacked */
    bool is_listed;
    bool cannot_be_listed;
} Lacking;

int listed_file_status(Listings *listings, Arena *scratch, const char *path, FileStatus *status)
{
    /* One such as /usr/lib/x86_64-linux-gnu would take more calls to list than it saves. */
    enum {
        LARGEST_LISTED = 4096
    };
    const char *directory = path_parent(scratch, path);
    Lacking *lacking = map_get(&listings->have_lacked, directory);
    if (lacking && !lacking->cannot_be_listed &&
        (lacking->is_listed || lacking->name != hash_string(path_base(path)))) {
        const Listing *listing = list_up_to(listings, directory, LARGEST_LISTED);
        lacking->is_listed = listing->is_whole;
        lacking->cannot_be_listed = !listing->is_whole;
        if (lacks(listing, path_base(path)))
            return -ENOENT;
    }
    int error = file_status(path, status);
    if (error == -ENOENT && !lacking && (lacking = ARENA_NEW(listings->arena, Lacking)))
        map_put(listings->arena, &listings->have_lacked, string_copy(listings->arena, directory),
                lacking);
    if (error == -ENOENT && lacking)
        lacking->name = hash_string(path_base(path));
    return error;
}

const char *listing_next(const Listing *listing, const char *previous)
{
    if (!listing->names.length)
        return NULL;
    const char *next = previous ? previous + strlen(previous) + 1 : listing->names.data;
    return next < listing->names.data + listing->names.length ? next : NULL;
}
