/* What the producer and the consumer offer the program that loads them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_KINDS,
} MemoryKind;

typedef enum {
    STREAM_OWN,
    STREAM_LEGACY,
    STREAM_PER_THREAD,
    STREAM_KINDS,
} StreamKind;

/* Memory that the GPU may still be writing, and the event that says when it has finished. */
typedef struct {
    void *data;
    size_t size;
    void *ready; /* a cudaEvent_t */
} Tensor;

typedef struct {
    const void *(*runtime)(void);    /* an address in the runtime that this library calls */
    const char *(*why_no_gpu)(void); /* NULL when there is one */
    bool (*produce)(Tensor *tensor, MemoryKind memory, unsigned char fill);
    void (*release)(Tensor *tensor); /* also after a failed produce */
} Producer;

typedef struct {
    const void *(*runtime)(void);
    bool (*consume)(const Tensor *tensor, StreamKind stream, unsigned char fill);
} Consumer;
