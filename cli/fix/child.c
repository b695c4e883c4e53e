#include "cli/fix/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/faults.h"
#include "base/path.h"
#include "cli/common/arguments.h"
#include "cli/common/output.h"
#include "host/files.h"

static volatile sig_atomic_t caught;
static volatile sig_atomic_t running; /* the child's pid */

static void on_signal(int number, siginfo_t *details, void *unused)
{
    (void)unused;
    caught = number;
    /* Ctrl-C has reached the child already, and a second one would cut its own tidying short. */
    if (running && (number != SIGINT || details->si_code != SI_KERNEL))
        kill(running, number);
}

void interruptions_catch(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction old;
        struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

int interruption(void)
{
    return caught;
}

void interruption_pass_on(void)
{
    if (!caught)
        return;
    fflush(stdout);
    signal(caught, SIG_DFL);
    raise(caught);
}

static bool is_runnable(const char *path)
{
    return path && access(path, X_OK) == 0 && !is_directory(path);
}

const char *child_program(Arena *arena, const char *word)
{
    if (strchr(word, '/'))
        return is_runnable(word) ? word : NULL;
    List directories = string_split(arena, getenv("PATH"), ":");
    FOR_EACH (const char, directory, &directories)
        if (*directory && is_runnable(path_join(arena, directory, word)))
            return path_join(arena, directory, word);
    /* conda and mamba are often shell functions. Each tool leaves its own path in a variable. */
    const char *const variables[] = {"UV", "CONDA_EXE", "MAMBA_EXE", "PIXI_EXE"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *path = getenv(variables[i]);
        if (is_runnable(path) && equal(path_base(path), word))
            return path;
    }
    return NULL;
}

static _Noreturn void become(const Installer *installer, const char *program, char **argv,
                             int output, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent || caught)
        _exit(EXIT_CANNOT_EXECUTE);
    signal(SIGPIPE, SIG_DFL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (installer->manager == MANAGER_UV_PROJECT) {
        /* If the project asked for another Python, uv would delete the environment. */
        setenv("UV_PYTHON", installer->python, 1);
        setenv("UV_PROJECT_ENVIRONMENT", installer->prefix, 1);
        unsetenv("VIRTUAL_ENV");
    }
    execv(program, argv);
    complain("cannot run %s: %s", program, strerror(errno));
    _exit(EXIT_CANNOT_EXECUTE);
}

static void relay(int fd, Text *output)
{
    FILE *stream = fdopen(fd, "r");
    char *line = NULL;
    size_t size = 0;
    while (stream && getline(&line, &size, stream) > 0) {
        /* pip lists all that it is not going to change. */
        if (after_prefix(line, "Requirement already satisfied"))
            continue;
        text_add(output, line);
        fprintf(stderr, "%s%s", *line == '\n' ? "" : "  ", line);
    }
    free(line);
    if (stream)
        fclose(stream);
}

const char *child_run(const Installer *installer, const List *command, Text *output)
{
    Arena *arena = installer->context->scratch;
    const char *program = child_program(arena, command->items[0]);
    char **argv = arena_alloc(arena, (command->count + 1) * sizeof *argv);
    int ends[2] = {-1, STDERR_FILENO};
    if (!program || fault_noted() || (output && pipe2(ends, O_CLOEXEC) != 0))
        return "could not be started";
    memcpy(argv, command->items, command->count * sizeof *argv);
    fflush(stdout);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        become(installer, program, argv, ends[1], parent);
    int error = errno;
    running = child > 0 ? child : 0;
    if (output) {
        close(ends[1]);
        relay(ends[0], output);
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    running = 0;
    if (child < 0)
        return format(arena, "could not be started: %s", strerror(error));
    if (caught)
        return "was interrupted";
    if (WIFSIGNALED(status))
        return format(arena, "was killed by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) ? format(arena, "failed, with status %d", WEXITSTATUS(status))
                               : NULL;
}
