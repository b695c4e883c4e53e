/* By its name, as CuPy's cutensor module is. */
#include "policy/decide/rule_warn.h"

#include "base/path.h"
#include "base/text.h"
#include "policy/catalog/names.h"

static bool is_plugin_for(const char *path, const Library *library)
{
    if (library->traits & TRAIT_TOOLKIT || catalog_parse(path).library)
        return false;
    const char *word = library->family[0] ? library->family : library->stem;
    for (const char *at = path_base(path); *at; at++) {
        size_t same = 0;
        while (word[same] && to_lower(at[same]) == to_lower(word[same]))
            same++;
        if (!word[same])
            return true;
    }
    return false;
}

/* Programs cope with a machine that has no driver, and with plug-ins that do not load. */
bool rule_warn(const char *requester, const Library *library, const Verdict *verdict, bool optional)
{
    return !(library->traits & TRAIT_DRIVER) &&
           !(optional && !verdict->candidates.count && is_plugin_for(requester, library));
}
