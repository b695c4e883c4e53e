/* Asks the driver's management library which GPUs there are. That wakes them and can hang, so a
 * child does it, against a time limit. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/list.h"

enum {
    NVML_SECONDS = 5
};

typedef struct {
    const char *name; /* NULL for one that was only given by its capability */
    int capability;   /* 90 for sm_90 */
} Gpu;

typedef struct {
    pid_t child;
    int pipe;
    long deadline; /* in milliseconds */
} NvmlQuery;

typedef struct {
    List gpus;                  /* each model once */
    const char *driver_version; /* or NULL */
    const char *error;          /* why there is no answer, or NULL */
    bool timed_out;
} NvmlAnswer;

/* Other work can be done between the two. */
NvmlQuery nvml_ask(const char *library);
NvmlAnswer nvml_answer(Arena *arena, const NvmlQuery *query);
