#include "cli/rehearsal/scan.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/sorting.h"
#include "host/environment.h"
#include "host/listing.h"
#include "host/object.h"
#include "host/packages.h"
#include "policy/catalog/names.h"

typedef struct {
    Arena *arena;
    Listings *listings;
    Scan scan;
    Map visited; /* directories, since sites lie inside prefixes */
} Scanner;

static void add_user(Scanner *scanner, const char *name, const Binary *binary)
{
    List *users = map_get(&scanner->scan.users, name);
    if (!users && (users = ARENA_NEW(scanner->arena, List)))
        map_put(scanner->arena, &scanner->scan.users, name, users);
    if (users)
        list_add(scanner->arena, users, binary);
}

static void read_file(Scanner *scanner, const char *path)
{
    Arena *arena = scanner->arena;
    if (catalog_parse(path).library)
        list_add(arena, &scanner->scan.library_files, path);
    Object object;
    Binary *binary = object_open(&object, path) ? NULL : ARENA_NEW(arena, Binary);
    if (binary) {
        const char *soname = object_entry_string(&object, DT_SONAME);
        *binary =
            (Binary){.path = path, .soname = soname ? string_copy(arena, soname) : path_base(path)};
        size_t cursor = 0;
        for (const char *entry; (entry = object_next_needed(&object, &cursor));) {
            entry = string_copy(arena, path_base(entry));
            binary->uses_cuda |= catalog_parse(entry).library != NULL;
            add_user(scanner, entry, binary);
        }
        list_add(arena, &scanner->scan.binaries, binary);
        show_progress("Reading ELF files", scanner->scan.binaries.count);
    }
    object_close(&object);
}

/* Opening every source and data file would take most of the time. */
static bool may_be_elf(Arena *arena, const char *directory, const char *name)
{
    const char *last_dot = strrchr(name, '.');
    if (last_dot && (equal(last_dot, ".so") || equal(last_dot, ".node") ||
                     (is_digit(last_dot[1]) && strstr(name, ".so."))))
        return true;
    bool may_be_program = !last_dot || is_digit(last_dot[1]) || equal(last_dot, ".bin");
    return may_be_program && access(path_join(arena, directory, name), X_OK) == 0;
}

static bool holds_no_code(const char *name)
{
    return equal(name, "__pycache__") || equal(name, ".git") || equal(name, "include") ||
           equal(name, "stubs") || ends_with(name, ".dist-info");
}

/* Links to directories are not followed, so there is no cycle. Those to files are, in a site only:
 * some installers fill one with links, while a prefix has many names for each library. */
static void walk(Scanner *scanner, const char *root, bool follow_file_links)
{
    Arena *arena = scanner->arena;
    List directories = {0};
    list_add(arena, &directories, root);
    for (size_t i = 0; i < directories.count; i++) {
        const char *directory = directories.items[i];
        if (map_get(&scanner->visited, directory))
            continue;
        map_put(arena, &scanner->visited, directory, directory);
        const Listing *listing = directory_list(scanner->listings, directory);
        const char *types = listing->types.data;
        for (const char *name = NULL; !arena_exhausted() && (name = listing_next(listing, name));) {
            struct stat status;
            unsigned type = (unsigned char)*types++;
            if (type == DT_UNKNOWN && lstat(path_join(arena, directory, name), &status) == 0)
                type = IFTODT(status.st_mode);
            if (type == DT_DIR && !holds_no_code(name))
                list_add(arena, &directories, path_join(arena, directory, name));
            else if ((type == DT_REG || (type == DT_LNK && follow_file_links)) &&
                     may_be_elf(arena, directory, name))
                read_file(scanner, path_join(arena, directory, name));
        }
    }
}

static bool holds_wheels(Target *target, const char *directory)
{
    return packages_in(&target->context.machine, target->arena, directory, "").count > 0;
}

static void walk_root(Target *target, Scanner *scanner, const Root *root)
{
    static const char *const parts[] = {"bin", "lib", "libexec", "targets"};
    /* PYTHONPATH may name a home directory, or the root. */
    if (root->kind == ROOT_SITE ||
        (root->kind == ROOT_PYTHON_PATH && holds_wheels(target, root->path)))
        walk(scanner, root->path, true);
    for (size_t i = 0; root->kind == ROOT_PREFIX && i < COUNT_OF(parts); i++)
        walk(scanner, path_join(scanner->arena, root->path, parts[i]), false);
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(Binary *const *)a)->path, (*(Binary *const *)b)->path);
}

static void spread_cuda_use(Scanner *scanner)
{
    List queue = {0};
    FOR_EACH (const Binary, binary, &scanner->scan.binaries)
        list_add(scanner->arena, &queue, binary->uses_cuda ? binary : NULL);
    for (size_t i = 0; i < queue.count; i++) {
        const List *users = map_get(&scanner->scan.users, ((const Binary *)queue.items[i])->soname);
        if (!users)
            continue;
        FOR_EACH (Binary, user, users) {
            list_add(scanner->arena, &queue, user->uses_cuda ? NULL : user);
            user->uses_cuda = true;
        }
    }
}

static Scan scan_of(Target *target, const char *file, const char *directory)
{
    Scanner scanner = {.arena = target->arena, .listings = &target->context.machine.listings};
    if (file) {
        read_file(&scanner, file);
        /* Its dependencies are yet to be read. */
        FOR_EACH (Binary, binary, &scanner.scan.binaries)
            binary->uses_cuda = true;
    } else if (directory) {
        walk(&scanner, directory, false);
    } else {
        FOR_EACH (const Root, root, &target->context.environment.roots)
            walk_root(target, &scanner, root);
    }
    sort(&scanner.scan.binaries, by_path);
    spread_cuda_use(&scanner);
    show_progress(NULL, 0);
    return scanner.scan;
}

Scan scan_target(Target *target)
{
    return scan_of(target, target->file, target->directory);
}

Scan scan_environment(Target *target)
{
    return scan_of(target, NULL, NULL);
}

bool scan_is_entry(const Scan *scan, const Binary *binary)
{
    return !map_get(&scan->users, binary->soname);
}
