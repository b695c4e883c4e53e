/* The GPUs and the driver that `check` judges for: this machine's, or those that were named. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "cli/common/arguments.h"
#include "cli/common/target.h"
#include "cli/subject/nvml.h"

typedef struct {
    List gpus;      /* of Gpu */
    Version driver; /* unknown where there is none, and on Jetson */
    Version kernel; /* this machine's module */
    bool gpus_given;
    bool driver_given;
    bool has_gpu; /* even if which is not known */
    const char *why_gpu_is_unknown;
    NvmlQuery query;
} Hardware;

/* Complains unless --gpu and --driver are sound. */
bool hardware_options_are_sound(const Arguments *arguments);

/* The GPUs are asked for in the background between these two. */
void hardware_start(Hardware *hardware, Target *target);
void hardware_finish(Hardware *hardware, Target *target);

/* With its zeros, as in 575.57.08. */
const char *driver_version_text(Arena *arena, Version version);

/* "Tesla T4 (sm_75)" */
const char *gpu_text(Arena *arena, const Gpu *gpu);

/* "Tesla T4 (sm_75), driver 550.54.15" */
const char *hardware_text(Arena *arena, const Hardware *hardware);

/* The first driver branch that runs programs of a CUDA major, or 0. */
int first_branch_for(int major);

/* True where the driver is not known. */
bool driver_runs(const Hardware *hardware, int major);
