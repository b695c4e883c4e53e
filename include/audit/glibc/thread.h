/* The thread control block, as the processor's ABI and glibc lay it out. */
#pragma once

#if defined(__x86_64__)
enum {
    TCB_ALIGNMENT = 64,
    TCB_DTV_OFFSET = 8,
};
#else
enum {
    TCB_ALIGNMENT = 32,
    TCB_DTV_OFFSET = 0,
};
#endif

static inline char *thread_pointer(void)
{
    char *pointer;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
    __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}
