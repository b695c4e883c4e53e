/* A malloc that keeps its state in thread-local storage, as those with a thread cache do. It has
 * exported variables and private ones, which the compiler reaches in different ways. Built with
 * -DALLOCATE=name, it waits for wrapper.c to pass calls on. */
#include <stdlib.h>

#ifndef ALLOCATE
#define ALLOCATE malloc
#endif

void *__libc_malloc(size_t size);

_Thread_local size_t allocator_calls;
_Thread_local int allocator_first = 20;
_Thread_local int allocator_second = 15;
static _Thread_local volatile int third = 6;
static _Thread_local volatile size_t bytes;

void *ALLOCATE(size_t size)
{
    allocator_calls++;
    bytes += size;
    return __libc_malloc(size);
}

/* 42 if this is the process's malloc and the variables are each where they should be. */
int touch(void)
{
    size_t before = allocator_calls;
    void *(*volatile allocate)(size_t) = malloc;
    free(allocate(1));
    return allocator_first + allocator_second + third + (int)(allocator_calls - before);
}

#ifdef UNRELAXABLE
/* A use of the loader's function that is no call, and that nothing else can stand in for. */
void *__tls_get_addr(void *index);
const char *const allocator_inside_getter = (const char *)__tls_get_addr + 4;
#endif
