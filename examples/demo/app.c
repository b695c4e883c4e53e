/* Stands for Python in each of the demo's scenes. Exits 0 if the scene ends well. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_or_fail(const char *name)
{
    void *handle = dlopen(name, RTLD_NOW);
    if (!handle) {
        printf("%s\n", dlerror());
        exit(1);
    }
    return handle;
}

typedef int VersionFunction(int *first, int *second);

static VersionFunction *function(void *handle, const char *name)
{
    VersionFunction *found = (VersionFunction *)dlsym(handle, name);
    if (!found)
        exit(2);
    return found;
}

static void print_runtime(const char *who, VersionFunction *get_version)
{
    int version = 0;
    get_version(&version, NULL);
    printf("%s cudart %d.%d", who, version / 1000, version % 1000 / 10);
}

static int count_runtime(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(int *)count += strstr(object->dlpi_name, "libcudart") != NULL;
    return 0;
}

/* An extension loads, and then a framework opens its wheel's runtime by path. */
static int two_runtimes(const char *extension, const char *wheel)
{
    print_runtime("the extension has", function(open_or_fail(extension), "cudaRuntimeGetVersion"));
    print_runtime(", the framework", function(open_or_fail(wheel), "cudaRuntimeGetVersion"));
    int count = 0;
    dl_iterate_phdr(count_runtime, &count);
    printf("; %d mapped\n", count);
    return count != 1;
}

static int import_framework(const char *framework)
{
    print_runtime("loads, with", function(open_or_fail(framework), "cudaRuntimeGetVersion"));
    puts("");
    return 0;
}

static int call_after_close(const char *wheel)
{
    void *handle = open_or_fail(wheel);
    VersionFunction *kept = function(handle, "cudaRuntimeGetVersion");
    dlclose(handle);
    print_runtime("the kept pointer still calls", kept);
    puts("");
    return 0;
}

static int loop_over_majors(const char *environments_major)
{
    void *handle = dlopen("libnvrtc.so.13", RTLD_NOW);
    int major = 0;
    int minor = 0;
    function(handle ? handle : open_or_fail("libnvrtc.so.12"), "nvrtcVersion")(&major, &minor);
    printf("NVRTC %d.%d answers\n", major, minor);
    return major != strtol(environments_major, NULL, 10);
}

int main(int argc, char **argv)
{
    if (argc == 4 && !strcmp(argv[1], "two-runtimes"))
        return two_runtimes(argv[2], argv[3]);
    if (argc == 3 && !strcmp(argv[1], "import"))
        return import_framework(argv[2]);
    if (argc == 3 && !strcmp(argv[1], "close"))
        return call_after_close(argv[2]);
    if (argc == 3 && !strcmp(argv[1], "loop"))
        return loop_over_majors(argv[2]);
    return 2;
}
