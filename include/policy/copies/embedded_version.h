/* Versions that can be read out of a library's symbols and code. Wheels name their files by soname
 * alone, and a bundled copy has no package to ask. */
#pragma once

#include "base/version.h"
#include "host/object.h"
#include "policy/catalog/libraries.h"

Version embedded_version(const Library *library, const Object *object);
