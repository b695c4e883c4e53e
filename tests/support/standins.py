"""One-line libraries with the names, symbol versions and run paths of NVIDIA's."""

import shutil
from pathlib import Path

from .toolchain import compile_library, compile_program

# stem: wheel directory under nvidia/, package, symbol prefix
KNOWN = {
    "cudart": ("cuda_runtime", "nvidia_cuda_runtime", "cuda"),
    "nvrtc": ("cuda_nvrtc", "nvidia_cuda_nvrtc", "nvrtc"),
    "nvrtc-builtins": ("cuda_nvrtc", "nvidia_cuda_nvrtc", "getBuiltin"),
    "nvJitLink": ("nvjitlink", "nvidia_nvjitlink", "nvJitLink"),
    "cublas": ("cublas", "nvidia_cublas", "cublas"),
    "cublasLt": ("cublas", "nvidia_cublas", "cublasLt"),
    "cusparse": ("cusparse", "nvidia_cusparse", "cusparse"),
    "cupti": ("cuda_cupti", "nvidia_cuda_cupti", "cupti"),
    "cufile": ("cufile", "nvidia_cufile", "cuFile"),
    "nccl": ("nccl", "nvidia_nccl", "nccl"),
    "cudnn": ("cudnn", "nvidia_cudnn", "cudnn"),
}
WITHOUT_SYMBOL_VERSIONS = ("nccl", "cuda", "cufile", "nvrtc-builtins", "c10", "torch_cuda")

# Not a tail call: the loader takes the caller's return address for the requester.
OPENER = """
#include <dlfcn.h>
void *stand_in_open(const char *name) { void *volatile h = dlopen(name, RTLD_NOW); return h; }
"""
PROBE = (Path(__file__).parent / "probe.c").read_text()


def stem_of(soname):
    return soname[len("lib") : soname.index(".so")]


def facts(soname):
    stem = stem_of(soname)
    if stem.startswith("cudnn_"):
        return (*KNOWN["cudnn"][:2], stem)
    return KNOWN.get(stem, (stem, f"nvidia_{stem}", stem))


def since(soname, minor):
    """The symbol that a library gained in a minor release."""
    return f"{facts(soname)[2]}Since{minor}"


def put(built, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(built, path)
    return path


def _defining(soname, symbols, source="", flags=(), symbol_version=None):
    functions = "".join(f"int {symbol}(void) {{ return 0; }}\n" for symbol in symbols)
    versioned = soname.startswith("lib") and stem_of(soname) not in WITHOUT_SYMBOL_VERSIONS
    script = f"{symbol_version or soname} {{ global: *; }};" if versioned else None
    return compile_library(
        functions + source, f"-Wl,-soname,{soname}", *flags, version_script=script
    )


def _importing(needs, runpath, rpath):
    """Source and flags. `needs` maps a DT_NEEDED name to the symbols taken from it, or is a list
    of names. A name may be a pair: the entry, and the symbol version."""
    if not isinstance(needs, dict):
        needs = {name: [since(name, 0)] for name in needs}
    flags = ["-Wl,-z,now"]
    for name, symbols in needs.items():
        name, symbol_version = name if isinstance(name, tuple) else (name, None)
        if "/" in name:
            script = f"{symbol_version} {{ global: *; }};"
            source = "".join(f"int {symbol}(void) {{ return 0; }}" for symbol in symbols)
            flags.append(compile_library(source, f"-Wl,-soname,{name}", version_script=script))
        else:
            flags.append(_defining(name, symbols, symbol_version=symbol_version))
    for path, tags in ((runpath, "enable"), (rpath, "disable")):
        if path:
            flags += [f"-Wl,-rpath,{path}", f"-Wl,--{tags}-new-dtags"]
    symbols = [symbol for symbols in needs.values() for symbol in symbols]
    source = "".join(f"int {symbol}(void);\n" for symbol in symbols)
    source += f"int use(void) {{ return {' + '.join([*(f'{s}()' for s in symbols), '0'])}; }}\n"
    if symbols:
        source += f"void *first_import(void) {{ return {symbols[0]}; }}\n"
    return source, flags


def library(
    path, soname, version, needs=(), runpath=None, rpath=None, source="", symbol_version=None
):
    """A stand-in that has each symbol of `since` up to its version's minor."""
    symbols = [since(symbol_version or soname, n) for n in range(int(version.split(".")[1]) + 1)]
    importing, flags = _importing(needs, runpath, rpath)
    source = f"{OPENER}{importing}{source}\n/* {version} */"
    return put(_defining(soname, symbols, source, [*flags, "-ldl"], symbol_version), path)


def extension(path, needs=(), runpath=None, rpath=None, source=""):
    """A library of the user's."""
    importing, flags = _importing(needs, runpath, rpath)
    return put(compile_library(OPENER + importing + source, *flags, "-ldl"), path)


def program(path, needs=(), runpath=None, rpath=None):
    """The probe, linked to these libraries."""
    importing, flags = _importing(needs, runpath, rpath)
    return put(compile_program(PROBE + importing, *flags), path)


def driver(path, soname="libcuda.so.1", forward_compatible=False, source=""):
    source += "int ioctl(); int cuInit(void) { return ioctl(-1, 0); }"
    if forward_compatible:
        source += '__attribute__((section(".note.cuda.fwd_compatibility"), aligned(4), used))'
        source += "static const int note[3] = {0, 0, 0};"
    return put(compile_library(source, f"-Wl,-soname,{soname}", "-ldl"), path)


def driver_stub(path):
    source = "int cuInit(void) { return 34; }"
    return put(compile_library(source, "-nostdlib", "-Wl,-soname,libcuda.so.1"), path)
