#include "audit/glibc/own_command.h"

#include <fcntl.h>
#include <string.h>

#include "audit/glibc/image.h"
#include "base/arena.h"
#include "base/faults.h"
#include "base/sys.h"
#include "host/files.h"
#include "host/object.h"
#include "host/process.h"

static const char SELF[] = "/proc/self/exe";

/* For `ld.so PROGRAM`, the words up to and including PROGRAM; else, or if they are not where they
 * should be, none. The loader has dropped them from argv, but their text is still on the stack:
 * its own name points at the first, and AT_EXECFN at the last. */
static List loader_arguments(const Start *start)
{
    List words = {0};
    const char *word = start->loader->l_name;
    const char *last = (const char *)start_aux(start, AT_EXECFN);
    if (!start->process->loader_is_run || (uintptr_t)word < (uintptr_t)start->envp)
        return words;
    for (; (uintptr_t)word <= (uintptr_t)last; word += strlen(word) + 1) {
        list_add(start->arena, &words, word);
        if (word == last)
            return words;
    }
    return (List){0};
}

static bool has_same_segments(const char *path, const Image *running)
{
    Object file;
    if (object_open(&file, path))
        return false;
    size_t size = file.segment_count * sizeof *file.segments;
    bool same = file.segment_count == running->segment_count &&
                memcmp(file.segments, running->segments, size) == 0;
    object_close(&file);
    return same;
}

/* The name that the program was started by comes first: it gives the same comm and AT_EXECFN, it
 * needs no /proc, and an emulator may take /proc/self/exe for itself in exec. For a script that
 * name is the script's, and argv[0] is the interpreter's. */
static const char *find_file(const Start *start, const char *first_word)
{
    Image running;
    image_read(&running, start, start->process->loader_is_run ? start->loader : start->program);

    FileStatus self;
    int fd = sys_open(SELF, O_RDONLY);
    bool self_known = fd >= 0 && descriptor_status(fd, &self) == 0;
    if (fd >= 0)
        SYS(close, fd);

    const char *names[] = {start->process->invoked, first_word};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        FileStatus status;
        if (names[i] && file_status(names[i], &status) == 0 &&
            (!self_known || same_file(&status, &self)) && has_same_segments(names[i], &running))
            return names[i];
    }
    /* What is left has been deleted or replaced, or may be run but not read. */
    return (self_known ? has_same_segments(SELF, &running) : file_exists(SELF)) ? SELF : NULL;
}

OwnCommand command_of(const Start *start)
{
    OwnCommand command = {.arguments = loader_arguments(start)};
    char **rest = start->argv;
    if (start->process->loader_is_run) {
        if (!command.arguments.count)
            return command;
        rest++;
    }
    for (; *rest; rest++)
        list_add(start->arena, &command.arguments, *rest);
    command.file = find_file(start, command.arguments.count ? command.arguments.items[0] : NULL);
    return command;
}

bool command_only_lists(const Start *start)
{
    List words = loader_arguments(start);
    return process_variable(start->process, "LD_TRACE_LOADED_OBJECTS") ||
           list_has_string(&words, "--list");
}
