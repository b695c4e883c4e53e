"""Loaded into pytest to run the loader tests with the module attached, and not in LD_AUDIT.

A preloaded library attaches it just before the program's `main`.
"""

import subprocess

import pytest
from support.scene import Scene
from support.toolchain import MODULE, compile_library

ATTACHER = """#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#pragma weak dlopen
#pragma weak dlsym
__attribute__((constructor)) static void start(void) {
    if (!dlopen) return;
    const char *(*attach)(const char *) = dlsym(dlopen(MODULE, RTLD_NOW), "cudaaudit_attach");
    const char *cause = attach("");
    if (cause && !strstr(cause, "=off")) _exit(write(2, cause, strlen(cause)) ? 99 : 98);
}"""


def links_more_than_libc(program):
    dynamic = subprocess.run(["readelf", "-d", program], capture_output=True, text=True).stdout
    names = [line.split("[")[1] for line in dynamic.splitlines() if "(NEEDED)" in line]
    return any(not name.startswith(("libc.", "libdl.", "libpthread.", "ld-")) for name in names)


def attached(scene, program, *steps, **variables):
    given = {**scene.variables, **variables}
    if "LD_AUDIT" in given:
        pytest.skip("it is about LD_AUDIT itself")
    if given.get("CUDAAUDIT_CURES") == "off":
        pytest.skip("that switch keeps the module from attaching")
    if given.get("LD_PRELOAD") or links_more_than_libc(program):
        pytest.skip("what a program starts with is loaded before the module can attach")
    attacher = compile_library(ATTACHER, "-nostdlib", f'-DMODULE="{MODULE}"')
    variables.setdefault("CUDAAUDIT_TRACE", scene.root / ".trace")
    ours = {"LD_PRELOAD": attacher}
    run = scene.execute(program, *steps, **{**variables, **ours, "LD_BIND_NOW": None})
    for path in (attacher, MODULE):
        run.stdout = run.stdout.replace(f"loaded {path}\n", "")
    return run


@pytest.fixture(autouse=True)
def attach_instead(monkeypatch):
    monkeypatch.setattr(Scene, "audited", attached)
