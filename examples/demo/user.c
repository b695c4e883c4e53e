/* A library that calls one function of the runtime: an extension, or with a newer function, a
 * framework. */
#ifndef FUNCTION
#define FUNCTION cudaGetLastError
#endif

int FUNCTION(void);
int use_runtime(void);

int use_runtime(void)
{
    return FUNCTION();
}
