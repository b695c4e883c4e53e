#include "host/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/faults.h"
#include "base/path.h"
#include "base/sys.h"
#include "host/files.h"

/* Returns 0 or -errno. */
static int read_names(const char *path, Listing *listing)
{
    int fd = file_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    /* Small, because this may run on a thread's small stack. */
    _Alignas(struct dirent64) char buffer[4096];
    long size;
    while ((size = SYS_RETRIED(getdents64, fd, buffer, sizeof buffer)) > 0) {
        for (const char *entry = buffer; entry < buffer + size;) {
            const char *name = entry + offsetof(struct dirent64, d_name);
            if (*name != '.' || (name[1] && !equal(name, ".."))) {
                text_add_bytes(&listing->entries, entry + offsetof(struct dirent64, d_type), 1);
                text_add_bytes(&listing->entries, name, strlen(name) + 1);
            }
            unsigned short length;
            memcpy(&length, entry + offsetof(struct dirent64, d_reclen), sizeof length);
            entry += length;
        }
    }
    SYS(close, fd);
    if (!arena_exhausted())
        return (int)size;
    text_cut(&listing->entries, 0); /* the last entry may be half there */
    return -ENOMEM;
}

static const Listing unread = {.error = -ENOMEM};

static bool is_current(const Listing *listing, const FileStatus *status)
{
    return same_content(&listing->status, status) && listing->status.changed == status->changed;
}

/* With `most` not 0, a new directory whose size is larger is left unread. All the paths that fail
 * with one error share a listing. */
static const Listing *read_once(Listings *listings, const char *path, uint64_t most)
{
    listings = listings->keeper ? listings->keeper : listings;
    FileStatus status;
    int error = file_status(path, &status);
    char room[64];
    Text key = {.data = room, .capacity = sizeof room};
    text_format(&key, "%lx %lx %d", status.device, status.inode, error);

    Listing *listing = map_get(&listings->by_inode, room);
    if (listing && is_current(listing, &status)) {
        listing->epoch = listings->epoch;
        return listing;
    }
    if (!listing && most && status.size > most)
        return &unread;
    /* One that has been handed out in this epoch may still be in use. */
    if (!listing || listing->epoch == listings->epoch) {
        if (!(listing = ARENA_NEW(listings->arena, Listing)))
            return &unread;
        listing->entries.arena = listings->arena;
        map_put(listings->arena, &listings->by_inode, string_copy(listings->arena, room), listing);
    }
    listing->epoch = listings->epoch;
    listing->status = status;
    text_cut(&listing->entries, 0);
    listing->error = error ? error : read_names(path, listing);
    return listing;
}

typedef struct {
    const Listing *listing;
    unsigned epoch;
} KnownPath;

static const Listing *list_up_to(Listings *listings, const char *path, uint64_t most)
{
    KnownPath *known = map_get(&listings->by_path, path);
    if (known && known->epoch == listings->epoch)
        return known->listing;
    const Listing *listing = read_once(listings, path, most);
    if (listing == &unread)
        return listing;
    if (!known && (known = ARENA_NEW(listings->arena, KnownPath)))
        map_put(listings->arena, &listings->by_path, string_copy(listings->arena, path), known);
    if (known)
        *known = (KnownPath){listing, listings->epoch};
    return listing;
}

const Listing *directory_list(Listings *listings, const char *path)
{
    return list_up_to(listings, path, 0);
}

const Listing *directory_list_in_passing(Listings *listings, const char *path)
{
    return read_once(listings, path, 0);
}

/* It was read to its end, or is known not to exist. */
static bool is_whole(const Listing *listing)
{
    return !listing->error || listing->error == -ENOENT || listing->error == -ENOTDIR;
}

static bool lacks(const Listing *listing, const char *wanted)
{
    for (const char *name = NULL; (name = listing_next(listing, name));)
        if (*name == *wanted && equal(name, wanted))
            return false;
    return is_whole(listing);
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
        lacking->is_listed = is_whole(listing);
        lacking->cannot_be_listed = !is_whole(listing);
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
    const char *entry = text_next_string(&listing->entries, previous);
    return entry ? entry + 1 : NULL;
}
