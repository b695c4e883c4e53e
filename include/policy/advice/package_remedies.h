/* Which package supplies a library, keeping the environment on its CUDA major. */
#pragma once

#include "base/version.h"
#include "host/packages.h"
#include "policy/advice/remedy.h"
#include "policy/catalog/libraries.h"
#include "policy/copies/context.h"
#include "policy/decide/copy.h"

/* These two have no steps where no package is known. The major may be 0. */
Remedy remedy_install(Context *context, const Library *library, Version abi, int major);
Remedy remedy_upgrade(Context *context, const Copy *too_old);

Remedy remedy_reinstall(Context *context, const Package *package);
