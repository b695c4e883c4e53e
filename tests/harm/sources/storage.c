/* A library with SIZE bytes of thread-local storage. The compiler's flags pick the model. */
#include <stdint.h>

#ifndef SIZE
#define SIZE 8
#endif
#ifndef ALIGNMENT
#define ALIGNMENT 8
#endif
#ifndef VARIABLE
#define VARIABLE storage
#define LINKAGE static
#else
#define LINKAGE
#endif

LINKAGE _Alignas(ALIGNMENT) _Thread_local char VARIABLE[SIZE] = {41};

/* 42 at the first call in each thread. */
int touch(void)
{
    char *volatile first = VARIABLE;
    return (uintptr_t)first % ALIGNMENT ? -1 : ++*first;
}
