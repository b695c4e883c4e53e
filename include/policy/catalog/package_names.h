/* What a package's name and version say of the CUDA that it is for. */
#pragma once

#include "base/arena.h"
#include "base/version.h"

/* The last tag such as cu12, cuda12x or cu128 that starts the text or follows a separator: 12, 12
 * and 12.8. */
Version cuda_tag(const char *text, const char *separators);

/* nvidia-nccl for nvidia-nccl-cu12. */
const char *without_cuda_tag(Arena *arena, const char *name);

/* 0 if they say nothing. The name is in lower case, with - between its words. */
int major_in_package_name(const char *name, const char *version);
