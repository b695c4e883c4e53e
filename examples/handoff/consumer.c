/* Takes memory and an event that another library made, and reads the memory once it is ready. */
#include "checked.h"
#include "handoff.h"

static const void *runtime(void)
{
    return (const void *)cudaMalloc;
}

static bool is_on_this_device(const void *data)
{
    struct cudaPointerAttributes attributes;
    int device;
    if (!CHECKED(cudaPointerGetAttributes(&attributes, data)) || !CHECKED(cudaGetDevice(&device)))
        return false;
    if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) {
        fprintf(stderr, "handoff: %p is neither device nor managed memory\n", data);
        return false;
    }
    if (attributes.device != device) {
        fprintf(stderr, "handoff: %p is on device %d, not %d\n", data, attributes.device, device);
        return false;
    }
    return true;
}

static bool all_equal(const unsigned char *bytes, size_t size, unsigned char fill)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != fill) {
            fprintf(stderr, "handoff: byte %zu is %d, not %d\n", i, bytes[i], fill);
            return false;
        }
    }
    return true;
}

static bool read_when_ready(const Tensor *tensor, cudaStream_t stream, unsigned char fill)
{
    void *copy;
    if (!CHECKED(cudaMallocHost(&copy, tensor->size)))
        return false;
    bool right =
        CHECKED(cudaStreamWaitEvent(stream, tensor->ready, 0)) &&
        CHECKED(cudaMemcpyAsync(copy, tensor->data, tensor->size, cudaMemcpyDefault, stream)) &&
        CHECKED(cudaStreamSynchronize(stream)) && all_equal(copy, tensor->size, fill);
    return CHECKED(cudaFreeHost(copy)) && right;
}

static bool consume(const Tensor *tensor, StreamKind kind, unsigned char fill)
{
    if (!is_on_this_device(tensor->data))
        return false;
    if (kind == STREAM_LEGACY)
        return read_when_ready(tensor, cudaStreamLegacy, fill);
    if (kind == STREAM_PER_THREAD)
        return read_when_ready(tensor, cudaStreamPerThread, fill);

    cudaStream_t stream;
    if (!CHECKED(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)))
        return false;
    bool right = read_when_ready(tensor, stream, fill);
    return CHECKED(cudaStreamDestroy(stream)) && right;
}

const Consumer consumer = {runtime, consume};
