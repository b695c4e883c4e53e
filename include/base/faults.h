/* Failures that say nothing about the machine, and may pass: no memory, no descriptors, a network
 * file system that is away. Whatever was learnt while one was noted must not be kept. */
#pragma once

#include "base/sys.h"

/* Makes a call that is safe to repeat, again if it meets such a fault, and notes one that stays. */
#define SYS_RETRIED(...) SYS_WITH(sys_call_retried, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
long sys_call_retried(long number, long a, long b, long c, long d, long e, long f);

/* Zeroed private memory, or NULL. */
void *sys_map_memory(size_t size);

/* Opens so as never to block, gain a terminal or leak into a child. */
int sys_open(const char *path, int flags);

/* Takes a -errno. */
void fault_note(long error);

/* The -errno of a fault since the last clearing, or 0. Lack of memory outranks the others. */
long fault_noted(void);
void faults_clear(void);

/* For a command that would rather end than carry on short of memory. The module sets none. */
void faults_on_no_memory(void (*handler)(void));
