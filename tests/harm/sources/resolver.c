/* A program whose IFUNC resolver runs, and calls dlopen, while the loader is still relocating. */
#include <dlfcn.h>
#include <unistd.h>

#ifndef LIBRARY
#define LIBRARY "liblate.so"
#endif

static int opened(void)
{
    return 0;
}

static int not_opened(void)
{
    return 1;
}

__attribute__((used)) static int (*resolve(void))(void)
{
    if (write(STDOUT_FILENO, "resolving\n", 10) < 0)
        return not_opened;
    return dlopen(LIBRARY, RTLD_NOW) ? opened : not_opened;
}

static int outcome(void) __attribute__((ifunc("resolve")));

int main(void)
{
    return outcome();
}
