#include "cli/check/compilers.h"

#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/common/default_python.h"
#include "cli/subject/components.h"
#include "cli/subject/details.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/links.h"
#include "host/machine.h"
#include "host/process.h"
#include "policy/advice/labels.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/known_packages.h"

#define XLA_DIRECTORY_FLAG "--xla_gpu_cuda_data_dir="
#define LIBDEVICE "nvvm/libdevice/libdevice.10.bc"

static const char *variable(Checkup *checkup, const char *name)
{
    return process_variable(&checkup->target->process, name);
}

static const char *first_holding(Arena *arena, const List *toolkits, const char *file)
{
    FOR_EACH (const char, toolkit, toolkits)
        if (file_exists(path_join(arena, toolkit, file)))
            return path_join(arena, toolkit, file);
    return NULL;
}

static void add_wheel_toolkits(Checkup *checkup, List *toolkits, int major)
{
    Arena *arena = checkup->arena;
    FOR_EACH (const Root, root, &checkup->context->environment.roots) {
        if (root->kind == ROOT_PREFIX) {
            list_add(arena, toolkits, root->path);
            continue;
        }
        list_add(arena, toolkits, path_join(arena, root->path, "nvidia/cuda_nvcc"));
        list_add(arena, toolkits, format(arena, "%s/nvidia/cu%d", root->path, major));
    }
}

static void add_toolkit_on_path(Checkup *checkup, List *toolkits, const char *tool)
{
    Arena *arena = checkup->arena;
    const char *path = find_on_path(arena, tool);
    list_add(arena, toolkits, path ? path_parent(arena, path_parent(arena, path)) : NULL);
    list_add(arena, toolkits,
             path ? path_parent(arena, path_parent(arena, path_real(arena, path))) : NULL);
    list_add(arena, toolkits, "/usr/local/cuda");
}

static void check_tool(Checkup *checkup, const Component *component, const char *tool,
                       const char *path, int major, Remedy remedy)
{
    Arena *arena = checkup->arena;
    const char *name = component_text(checkup->context, component);
    Version version = path ? tool_version(&checkup->context->machine, arena, path) : NO_VERSION;
    if (!path)
        finding_add(checkup, KIND_NO_COMPILER, tool, component->installed,
                    format(arena, "%s compiles as it runs, and finds no %s", name, tool), remedy);
    else if (version.count && major > 0 && version.parts[0] != major)
        finding_add(checkup, KIND_WRONG_COMPILER, tool, component->installed,
                    format(arena, "%s compiles for CUDA %d as it runs, but its %s is %s's: %s",
                           name, major, tool, version_text(arena, version),
                           path_for_reader(checkup->context, path)),
                    remedy);
}

/* As torch's extension builder looks. */
static void check_nvcc(Checkup *checkup, const Component *component, int major)
{
    Arena *arena = checkup->arena;
    List toolkits = {0};
    const char *home = variable(checkup, "CUDA_HOME");
    list_add(arena, &toolkits, home ? home : variable(checkup, "CUDA_PATH"));
    if (!toolkits.count) {
        list_add(arena, &toolkits, checkup->context->environment.prefix);
        add_toolkit_on_path(checkup, &toolkits, "nvcc");
    }
    List others = machine_toolkits(&checkup->context->machine, arena);
    add_wheel_toolkits(checkup, &others, major);
    Remedy remedy = remedy_in_words(
        arena, major > 0
                   ? format(arena, "install a CUDA %d toolkit, and set CUDA_HOME to it", major)
                   : "install a CUDA toolkit, and set CUDA_HOME to it");
    FOR_EACH (const char, other, &others) {
        const char *nvcc = path_join(arena, other, "bin/nvcc");
        if (file_exists(nvcc) &&
            tool_version(&checkup->context->machine, arena, nvcc).parts[0] == major)
            remedy = remedy_of(arena, (Step){STEP_SET_VARIABLE, "CUDA_HOME", other});
    }
    check_tool(checkup, component, "nvcc", first_holding(arena, &toolkits, "bin/nvcc"), major,
               remedy);
}

static void check_xla(Checkup *checkup, const Component *component)
{
    Arena *arena = checkup->arena;
    int major = component->major;
    List toolkits = {0};
    const char *flags = variable(checkup, "XLA_FLAGS");
    const char *named = flags ? strstr(flags, XLA_DIRECTORY_FLAG) : NULL;
    named = named ? named + strlen(XLA_DIRECTORY_FLAG) : NULL;
    named = named ? string_slice(arena, named, strcspn(named, " ")) : NULL;
    list_add(arena, &toolkits, named);
    add_wheel_toolkits(checkup, &toolkits, major);
    list_add(arena, &toolkits, variable(checkup, "CUDA_HOME"));
    add_toolkit_on_path(checkup, &toolkits, "ptxas");

    Remedy remedy =
        major == 12 && !checkup->context->environment.is_conda
            ? remedy_of(arena, (Step){STEP_INSTALL, "nvidia-cuda-nvcc-cu12"})
            : remedy_in_words(arena,
                              format(arena,
                                     "install CUDA %d's nvcc, or set XLA_FLAGS=" XLA_DIRECTORY_FLAG
                                     "DIRECTORY to a toolkit that has bin/ptxas and " LIBDEVICE,
                                     major));
    const char *ptxas = first_holding(arena, &toolkits, "bin/ptxas");
    bool has_libdevice = first_holding(arena, &toolkits, LIBDEVICE);
    if (!has_libdevice)
        check_tool(checkup, component, ptxas ? "libdevice" : "libdevice or ptxas", NULL, major,
                   remedy);
    /* The flag outranks whatever is installed. */
    if (named && ptxas && equal(ptxas, path_join(arena, named, "bin/ptxas")))
        remedy = remedy_in_words(arena, "take --xla_gpu_cuda_data_dir out of XLA_FLAGS");
    if (has_libdevice || ptxas)
        check_tool(checkup, component, "ptxas", ptxas, major, remedy);
}

void check_compilers(Checkup *checkup)
{
    const Component *framework = checkup->subject.components.framework;
    FOR_EACH (const Component, component, &checkup->subject.components.all) {
        unsigned traits = component_known(component)->traits;
        if (checkup->target->file || component->has_wrong_major ||
            (traits & PACKAGE_GPU_OPTIONAL && !checkup->subject.hardware.has_gpu))
            continue;
        if (traits & PACKAGE_RUNS_NVCC)
            check_nvcc(checkup, component,
                       framework && framework->major > 0 ? framework->major : component->major);
        if (traits & PACKAGE_RUNS_XLA && component->major > 0)
            check_xla(checkup, component);
    }
}
