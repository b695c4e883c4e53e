#include "policy/catalog/package_names.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

/* These are numbered as CUDA is. */
static const char numbered_as_cuda[][20] = {
    "cuda-bindings",     "cuda-python",      "cuda-toolkit",    "nvidia-cuda-runtime",
    "nvidia-cuda-nvrtc", "nvidia-cuda-nvcc", "nvidia-nvjitlink"};

Version cuda_tag(const char *text, const char *separators)
{
    int number = 0;
    for (const char *at = text; (at = strstr(at, "cu")); at++) {
        const char *rest = after_prefix(at, "cuda") ? at + strlen("cuda") : at + strlen("cu");
        int found = at == text || strchr(separators, at[-1]) ? read_number(&rest) : -1;
        number = found >= 10 && found < 200 ? found : number;
    }
    return number < 100 ? (Version){{number}, number != 0}
                        : (Version){{number / 10, number % 10}, 2};
}

const char *without_cuda_tag(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    List words = string_split(arena, name, "-");
    FOR_EACH (const char, word, &words)
        if (!text.length || !cuda_tag(word, "").count)
            text_format(&text, "%s%s", text.length ? "-" : "", word);
    return text_string(&text);
}

int major_in_package_name(const char *name, const char *version)
{
    for (size_t i = 0; i < COUNT_OF(numbered_as_cuda); i++) {
        int major = equal(name, numbered_as_cuda[i]) ? read_number(&version) : 0;
        if (major >= 10)
            return major;
    }
    int major = cuda_tag(name, "-").parts[0];
    return major ? major : cuda_tag(version, "+").parts[0];
}
