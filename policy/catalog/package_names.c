#include "policy/catalog/package_names.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

/* These are numbered as CUDA is. */
static const char numbered_as_cuda[][20] = {
    "cuda-bindings",     "cuda-python",      "cuda-toolkit",    "nvidia-cuda-runtime",
    "nvidia-cuda-nvrtc", "nvidia-cuda-nvcc", "nvidia-nvjitlink"};

/* After the separator: cu12, cuda12x, cuda12 or cu128, to the end of a word. */
static int major_in_words(const char *text, char separator)
{
    for (const char *at = text; (at = strchr(at, separator)); at++) {
        const char *rest = after_prefix(at + 1, "cuda");
        rest = rest ? rest : after_prefix(at + 1, "cu");
        int number = rest ? read_number(&rest) : -1;
        if (number >= 10 && number < 1000 && (separator == '+' || !*rest || strchr("x-", *rest)))
            return number < 100 ? number : number / 10;
    }
    return 0;
}

int major_in_package_name(const char *name, const char *version)
{
    for (size_t i = 0; i < COUNT_OF(numbered_as_cuda); i++) {
        int major = equal(name, numbered_as_cuda[i]) ? read_number(&version) : 0;
        if (major >= 10)
            return major;
    }
    int major = major_in_words(name, '-');
    return major ? major : major_in_words(version, '+');
}
