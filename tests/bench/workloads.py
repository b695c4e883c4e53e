"""The programs and environments that the benchmarks run."""

import subprocess
import sys

from support import fetch, installs, standins
from support.toolchain import CACHE, compile_library, compile_program

CUDART = "libcudart.so.12"
OPEN_ALL = """#include <dlfcn.h>
int main(int count, char **names) {
    while (--count) if (!dlopen(*++names, RTLD_NOW)) return 1;
}"""


def empty_auditor():
    return compile_library("unsigned la_version(unsigned v) { return v; }", "-nostdlib", "-O2")


def real_runtime(version):
    return fetch.wheel("nvidia-cuda-runtime-cu12", version)


def venv_of(path, packages):
    """With the real cudart 12.8, and a `program` that opens what its arguments name."""
    venv = installs.Venv(path)
    venv.site.add_real(real_runtime("12.8.90"))
    for number in range(packages - 1):
        (venv.site.path / f"package{number}").mkdir()
        (venv.site.path / f"package{number}-1.0.dist-info").mkdir()
    venv.cudart = next(venv.site.path.rglob(CUDART))
    venv.program = standins.put(compile_program(OPEN_ALL, "-O2"), path / "bin/program")
    return venv


def python_with(name, *requirements):
    """A real venv, kept in the cache."""
    path = CACHE / "bench" / name
    if not (path / "complete").exists():
        subprocess.run(
            ["uv", "venv", "-q", "--clear", "--python", sys.executable, path], check=True
        )
        install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", path]
        subprocess.run([*install, *requirements], check=True)
        (path / "complete").touch()
    return path / "bin/python"


def torch_python():
    return python_with("torch", "torch==2.9.0", "numpy==2.2.6")
