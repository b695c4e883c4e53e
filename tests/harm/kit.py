"""What the tests of the cures share."""

import functools
import re
import subprocess
from pathlib import Path

from support.standins import put
from support.toolchain import CC, LAUNCHER, compile_library, compile_program

SOURCES = Path(__file__).parent / "sources"
X86 = subprocess.check_output([*CC, "-dumpmachine"], text=True).startswith("x86_64")
STATIC = ["-ftls-model=initial-exec"]
DYNAMIC = ["-ftls-model=global-dynamic", "-mtls-dialect=" + ("gnu" if X86 else "trad")]
DESCRIPTOR = ["-ftls-model=global-dynamic", "-mtls-dialect=" + ("gnu2" if X86 else "desc")]
NO_ROOM = "cannot allocate memory in static TLS block"


def library(scene, name, source, *flags):
    built = compile_library((SOURCES / source).read_text(), "-O1", *flags)
    return put(built, scene.root / "lib" / name)


def storage(scene, name, size, model=STATIC, *flags):
    return library(scene, name, "storage.c", f"-DSIZE={size}", *model, *flags)


def storages(scene, stem, count, size, model):
    return [storage(scene, f"lib{stem}{n}.so", size, model) for n in range(count)]


def misaligned(scene):
    """A library that makes the module step aside."""
    return storage(scene, "libmisaligned.so", 8, STATIC, "-DALIGNMENT=256")


def linked_to(scene, libraries):
    """Flags for DT_NEEDED entries of these names, which the scene's library path then finds."""
    scene.library_path(scene.root / "lib")
    return [compile_library("", f"-Wl,-soname,{path.name}") for path in libraries]


def program(scene, source, libraries=(), *flags, name=None):
    text = (SOURCES / source).read_text()
    built = compile_program(text, "-D_GNU_SOURCE", *linked_to(scene, libraries), *flags)
    return put(built, scene.root / "bin" / (name or Path(source).stem))


def empty_auditor():
    source = "unsigned la_version(unsigned offered) { return offered < 2 ? offered : 2; }"
    return compile_library(source, "-nostdlib")


def three_ways(scene, *command, **variables):
    """With no auditor, an empty one and the module."""
    return (
        scene.bare(*command, **variables),
        scene.bare(*command, LD_AUDIT=empty_auditor(), **variables),
        scene.audited(*command, **variables),
    )


def outcome(run):
    return run.status, run.stdout, run.stderr


def cures(run):
    return [e["event"] for e in run.events if e["event"] in ("restart", "aside", "uncured")]


def loader_of(path):
    segments = subprocess.check_output(["readelf", "-lW", path], text=True)
    return re.search(r"interpreter: (.*)\]", segments)[1]


@functools.cache
def glibc():
    """The version that test programs run on."""
    source = "char *gnu_get_libc_version(); int main() { puts(gnu_get_libc_version()); }"
    text = subprocess.check_output([*LAUNCHER, compile_program("#include <stdio.h>\n" + source)])
    return tuple(int(part) for part in text.split(b".")[:2])


@functools.cache
def loader_is_old():
    """Whether it offers version 1 of the audit interface, and so draws an error for version 2."""
    auditor = compile_library("unsigned la_version(void) { return 2; }", "-nostdlib")
    command = [*LAUNCHER, compile_program("int main() {}")]
    return bool(subprocess.run(command, env={"LD_AUDIT": auditor}, capture_output=True).stderr)


def for_room():
    """The cure for a lack of room."""
    return "aside" if loader_is_old() else "restart"
