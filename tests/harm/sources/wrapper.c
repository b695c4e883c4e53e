/* A malloc that only passes its calls to another library's. */
#include <stddef.h>

void *wrapped_malloc(size_t size);

void *malloc(size_t size)
{
    return wrapped_malloc(size);
}
