/* Does what its arguments say, prints a line for each, and then lists what is loaded.
 *
 *   open NAME, global NAME, noload NAME   dlopen; it becomes the current library
 *   isolated NAME                         dlmopen into a new namespace
 *   inside NAME                           have the current library dlopen it
 *   close                                 dlclose the current library
 *   keep SYMBOL, again                    look a function up; call the one that was kept
 *   call SYMBOL                           both at once
 *   version SYMBOL                        call f(&a, &b), as NVIDIA's version functions are
 *   where SYMBOL                          the address that a call to it returns
 *   cd DIRECTORY, shell COMMAND
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *current;
static long (*kept)(int *, int *);

static void *report(void *handle)
{
    const char *error = handle ? NULL : dlerror();
    struct link_map *map = NULL;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        printf("step opened %s\n", map->l_name);
    else
        printf("step failed %s\n", error ? error : "");
    return handle;
}

static void *look_up(const char *symbol)
{
    void *address = current ? dlsym(current, symbol) : NULL;
    if (!address) {
        printf("step failed no %s\n", symbol);
        exit(1);
    }
    return address;
}

static void call(const char *verb)
{
    int first = 0;
    int second = 0;
    long result = kept ? kept(&first, &second) : -1;
    if (!strcmp(verb, "version"))
        printf("step %d %d\n", first, second);
    else if (!strcmp(verb, "where"))
        printf("step %lx\n", result);
    else
        printf("step %d\n", (int)result);
}

static void take_step(const char *verb, const char *word)
{
    if (!strcmp(verb, "open")) {
        current = report(dlopen(word, RTLD_NOW));
    } else if (!strcmp(verb, "global")) {
        current = report(dlopen(word, RTLD_NOW | RTLD_GLOBAL));
    } else if (!strcmp(verb, "noload")) {
        current = report(dlopen(word, RTLD_NOW | RTLD_NOLOAD));
    } else if (!strcmp(verb, "isolated")) {
        current = report(dlmopen(LM_ID_NEWLM, word, RTLD_NOW));
    } else if (!strcmp(verb, "inside")) {
        report(((void *(*)(const char *))look_up("stand_in_open"))(word));
    } else if (!strcmp(verb, "close")) {
        printf("step %d\n", current ? dlclose(current) : -1);
    } else if (!strcmp(verb, "cd")) {
        printf("step %d\n", chdir(word));
    } else if (!strcmp(verb, "shell")) {
        printf("step %d\n", system(word));
    } else if (!strcmp(verb, "again")) {
        call(verb);
    } else {
        kept = (long (*)(int *, int *))look_up(word);
        if (strcmp(verb, "keep") != 0)
            call(verb);
        else
            puts("step kept");
    }
}

static int list_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    printf("loaded %s\n", object->dlpi_name);
    return 0;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        char *space = strchr(argv[i], ' ');
        if (space)
            *space = '\0';
        if (argv[i][0] != '-' && argv[i][0] != '/')
            take_step(argv[i], space ? space + 1 : "");
    }
    dl_iterate_phdr(list_object, NULL);
    puts("end");
    return 0;
}
