/* Opens each library named, loaded already or not, and uses its thread-local storage: first in the
 * main thread, then in one with the smallest stack. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *touch_all(void *argument)
{
    int count = 0;
    for (char **name = argument; *name; name++, count++) {
        void *library = dlopen(*name, RTLD_NOW);
        int (*touch)(void) = library ? (int (*)(void))dlsym(library, "touch") : NULL;
        if (!touch || touch() != 42) {
            fprintf(stderr, "%s: %s\n", *name, touch ? "wrong value" : dlerror());
            exit(1);
        }
    }
    printf("touched %d\n", count);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    touch_all(argv + 1);

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    if (getenv("SMALL_STACK"))
        pthread_attr_setstacksize(&attributes, (size_t)sysconf(_SC_THREAD_STACK_MIN));
    if (pthread_create(&thread, &attributes, touch_all, argv + 1) != 0) {
        fputs("no thread\n", stderr);
        return 1;
    }
    return pthread_join(thread, NULL);
}
