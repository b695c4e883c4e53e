/* Allocates GPU memory, starts to fill it, and hands it over without waiting. */
#include <time.h>

#include "checked.h"
#include "handoff.h"

enum {
    TENSOR_SIZE = 1 << 20,
    STALL_NANOSECONDS = 100 * 1000 * 1000,
};

static const void *runtime(void)
{
    return (const void *)cudaMalloc;
}

static const char *why_no_gpu(void)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess)
        return cudaGetErrorString(error);
    return count ? NULL : "the driver lists no device";
}

/* Holds the stream up, so that a consumer that does not wait reads zeros. */
static void stall(void *unused)
{
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = STALL_NANOSECONDS}, NULL);
}

static bool allocate(Tensor *tensor, MemoryKind memory)
{
    if (memory == MEMORY_MANAGED)
        return CHECKED(cudaMallocManaged(&tensor->data, tensor->size, cudaMemAttachGlobal));
    return CHECKED(cudaMalloc(&tensor->data, tensor->size));
}

static bool start_filling(const Tensor *tensor, cudaStream_t stream, unsigned char fill)
{
    return CHECKED(cudaMemsetAsync(tensor->data, 0, tensor->size, stream)) &&
           CHECKED(cudaStreamSynchronize(stream)) &&
           CHECKED(cudaLaunchHostFunc(stream, stall, NULL)) &&
           CHECKED(cudaMemsetAsync(tensor->data, fill, tensor->size, stream)) &&
           CHECKED(cudaEventRecord(tensor->ready, stream));
}

static bool produce(Tensor *tensor, MemoryKind memory, unsigned char fill)
{
    *tensor = (Tensor){.size = TENSOR_SIZE};
    cudaEvent_t ready;
    if (!CHECKED(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming)))
        return false;
    tensor->ready = ready;

    /* The legacy stream would wait for a blocking stream by itself, event or no event. */
    cudaStream_t stream;
    if (!allocate(tensor, memory) ||
        !CHECKED(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)))
        return false;
    bool started = start_filling(tensor, stream, fill);
    return CHECKED(cudaStreamDestroy(stream)) && started; /* queued work still runs */
}

static void release(Tensor *tensor)
{
    if (tensor->data)
        CHECKED(cudaFree(tensor->data));
    if (tensor->ready)
        CHECKED(cudaEventDestroy(tensor->ready));
    *tensor = (Tensor){0};
}

const Producer producer = {runtime, why_no_gpu, produce, release};
