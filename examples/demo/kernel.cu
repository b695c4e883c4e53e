// Built into two libraries, as a header-only library's kernels are. Its launch stub is a template's,
// so when both are loaded they share the first one's.
#include <cuda_runtime.h>

// nvcc's code for <<<...>>> pushes the configuration, and the stub pops it.
extern "C" cudaError_t __cudaPopCallConfiguration(dim3 *, dim3 *, size_t *, void *);

template <typename Cell> __global__ void store(Cell *cell, Cell value)
{
    *cell = value;
}

// Sets whether the launch reached this library's runtime, and what the kernel stored: 0 if it did
// not run, and -1 if there is no GPU.
extern "C" int launch(int *reached, int *stored)
{
    int *cell = nullptr;
    bool has_gpu = cudaMalloc(&cell, sizeof *cell) == cudaSuccess;
    if (has_gpu)
        cudaMemset(cell, 0, sizeof *cell);
    store<int><<<1, 1>>>(cell, 42);

    dim3 blocks, threads;
    size_t shared;
    void *stream;
    *reached = __cudaPopCallConfiguration(&blocks, &threads, &shared, &stream) != cudaSuccess;
    *stored = -1;
    if (has_gpu)
        cudaMemcpy(stored, cell, sizeof *cell, cudaMemcpyDeviceToHost);
    return 0;
}
