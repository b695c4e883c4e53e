#include "cli/check/cpu_builds.h"

#include "base/arena.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/subject/builds.h"
#include "cli/subject/components.h"
#include "policy/advice/remedy.h"

static bool has_gpu_build(Checkup *checkup, const char *project)
{
    FOR_EACH (const Component, component, &checkup->subject.components.all)
        if (equal(component_known(component)->project, project) &&
            component->major != BUILT_WITHOUT_CUDA && (component->uses_cuda || component->major))
            return true;
    return false;
}

static const char *how_to_get_cuda(Checkup *checkup, const Component *component)
{
    const char *gpu_build = component_known(component)->gpu_build;
    const char *name = component_package(component);
    if (component->installed->build)
        return format(checkup->arena, "ask conda for its CUDA build: '%s=*=cuda*'",
                      equal(name, "libtorch") ? "pytorch" : name);
    return *gpu_build ? format(checkup->arena, "use %s, which has CUDA", gpu_build)
                      : format(checkup->arena, "replace %s with a build for CUDA", name);
}

void check_cpu_builds(Checkup *checkup)
{
    Arena *arena = checkup->arena;
    if (!checkup->subject.hardware.has_gpu || checkup->target->file)
        return;
    FOR_EACH (const Component, component, &checkup->subject.components.all) {
        const char *project = component_known(component)->project;
        if (component->major == BUILT_WITHOUT_CUDA && !has_gpu_build(checkup, project))
            finding_add(checkup, KIND_CPU_ONLY, project, component->installed,
                        format(arena, "%s is a CPU build, and will leave the GPU unused",
                               component_text(checkup->context, component)),
                        remedy_in_words(arena, how_to_get_cuda(checkup, component)));
    }
}
