/* Calls into the CUDA runtime that say on stderr why they failed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include <cuda_runtime_api.h>

#define CHECKED(call) checked(call, #call)

static inline bool checked(cudaError_t error, const char *call)
{
    if (error != cudaSuccess)
        fprintf(stderr, "handoff: %s: %s\n", call, cudaGetErrorName(error));
    return error == cudaSuccess;
}
