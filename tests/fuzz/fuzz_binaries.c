/* The input is taken as an ELF file, and also as a bare .nv_fatbin section. */
#include <sys/mman.h>
#include <unistd.h>

#include "cli/binaries/embedded.h"
#include "cli/binaries/gpu_code.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int fd = memfd_create("input", 0);
    if (write(fd, bytes, size) != (ssize_t)size)
        __builtin_trap();
    Arena arena = {0};
    Sections sections;
    sections_read(fd, &sections);
    embedded_library_names(&arena, &sections);
    embedded_has_runtime(&sections);
    embedded_runtime_version(&sections);

    const ElfSection inputs[] = {sections.gpu_code, {fd, 0, size}};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        GpuCode code = gpu_code_read(&arena, &inputs[i]);
        ptx_driver_branch(gpu_code_fit(&code, 90).oldest_ptx);
        FOR_EACH (const GpuTarget, target, &code.targets)
            gpu_target_text(&arena, target);
    }
    arena_release(&arena);
    close(fd);
    return 0;
}
