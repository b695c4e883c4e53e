#include "policy/decide/request.h"

#include "policy/catalog/libraries.h"

bool request_is_from_family(const Request *request)
{
    const LoadedCopy *requester = request->requester_copy;
    return requester && same_family(requester->copy.library, request->parsed.library);
}

bool request_names_a_copy(const Request *request)
{
    const LibraryName *name = &request->parsed;
    if (request->is_path || name->kind == NAME_RENAMED)
        return true;
    /* cuDNN tries its parts by full version first, and then by soname. */
    return name->kind == NAME_FULL_VERSION &&
           !(request_is_from_family(request) && name->library->traits & TRAIT_PART);
}
