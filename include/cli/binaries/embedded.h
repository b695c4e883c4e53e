/* What a binary holds that its dynamic section does not tell of. */
#pragma once

#include "base/arena.h"
#include "base/list.h"
#include "base/version.h"
#include "cli/binaries/sections.h"

typedef struct {
    List library_names; /* each string that looks like "libcublas.so.12": what it may dlopen */
    bool has_runtime;   /* a statically linked cudart */
} EmbeddedText;

EmbeddedText embedded_text(Arena *arena, const Sections *sections);

/* The version of a statically linked cudart. It is known only from x86-64 code. */
Version embedded_runtime_version(const Sections *sections);
