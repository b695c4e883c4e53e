"""The loader's cases on NVIDIA's real files, which load and answer without a GPU."""

import json
import platform
import shutil

import pytest
from support import fetch, installs, standins
from support.toolchain import compile_library

CUDART = "libcudart.so.12"
VERSION = "version cudaRuntimeGetVersion"
NVRTC = {12: ("nvidia-cuda-nvrtc-cu12", "12.8.93"), 13: ("nvidia-cuda-nvrtc", "13.0.88")}
COMPILER = r"""
#include <stdio.h>
#include <string.h>
int nvrtcCreateProgram(), nvrtcCompileProgram(), nvrtcGetPTX();
int compile(void) {
    static char ptx[65536];
    void *program;
    nvrtcCreateProgram(&program, "__global__ void k() {}", "k.cu", 0, NULL, NULL);
    int status = nvrtcCompileProgram(program, 0, NULL);
    if (status == 0) nvrtcGetPTX(program, ptx);
    return status ? status : !strstr(ptx, "V13.0.88");
}
"""


def file_in(directory, name):
    return next(directory.rglob(name))


def runtime(version):
    return fetch.wheel("nvidia-cuda-runtime-cu12", version)


def place(file, directory):
    """Without its package, so that only the file can tell its version."""
    installs.link_or_copy(file, directory.path / file.name)
    return directory.path / file.name


def linked(scene, name, library, symbol, runpath=None):
    source = f"int {symbol}(); void *first_import(void) {{ return {symbol}; }}"
    flags = [f"-Wl,--enable-new-dtags,-rpath,{runpath}"] if runpath else []
    return standins.put(compile_library(source, library, *flags), scene.root / name)


@pytest.fixture
def venv(scene):
    venv = scene.venv()
    venv.site.add_real(runtime("12.8.90"))
    venv.cudart = file_in(venv.site.path, CUDART)
    return venv


@pytest.mark.parametrize(
    "system_version, wheel_first, answer",
    [("12.4.127", False, 12080), ("12.4.127", True, 12080), ("12.9.79", False, 12090)],
)
def test_one_runtime_in_either_order(scene, venv, system_version, wheel_first, answer):
    real = file_in(runtime(system_version), CUDART)
    system = place(real, scene.directory())
    extension = linked(scene, "ext.so", real, "cudaMalloc", system.parent)
    user = linked(scene, "user.so", real, "cudaMalloc")
    steps = [f"open {venv.cudart}"] * wheel_first + [f"open {extension}", "where first_import"]
    steps += [
        f"open {system}",
        f"open {venv.cudart}",
        VERSION,
        f"open {user}",
        "where first_import",
    ]

    bare, audited = scene.both(venv.python, *steps)

    assert set(bare.loaded("cudart")) == {system, venv.cudart}
    assert audited.loaded("cudart") == [venv.cudart if answer == 12080 else system]
    assert audited.steps[-3] == f"{answer} 0" and audited.steps[-6] == audited.steps[-1]
    assert audited.stderr == ""


@pytest.mark.parametrize("loaded_first", [False, True])
def test_old_runtime_lacks_the_symbol(scene, venv, loaded_first):
    old = file_in(runtime("12.4.127"), CUDART)
    system = place(old, scene.directory())
    new = file_in(runtime("12.8.90"), CUDART)
    torch = linked(scene, "c10.so", new, "cudaGetDriverEntryPointByVersion", venv.cudart.parent)
    first = [f"open {linked(scene, 'ext.so', old, 'cudaMalloc', system.parent)}"] * loaded_first
    if not loaded_first:
        scene.library_path(system.parent)

    bare = scene.bare(venv.python, *first, f"open {torch}")
    audited = scene.audited(venv.python, *first, f"open {torch}", VERSION)

    assert "undefined symbol: cudaGetDriverEntryPointByVersion" in bare.failures[0]
    assert (audited.steps[-1], audited.loaded("cudart")) == ("12080 0", [venv.cudart])


@pytest.mark.parametrize("activated", [True, False])
@pytest.mark.parametrize("ours, theirs", [(12, 13), (13, 12)])
def test_loop_over_nvrtc_majors(scene, activated, ours, theirs):
    conda = scene.conda(cuda=f"{ours}.0")
    own, system = (
        place(file_in(fetch.wheel(*NVRTC[major]), f"libnvrtc.so.{major}"), directory)
        for major, directory in (
            (ours, scene.directory("conda/lib")),
            (theirs, scene.on_library_path()),
        )
    )
    if activated:
        scene.variables["CONDA_PREFIX"] = conda.path

    bare = scene.bare(conda.python, f"open {system.name}", "version nvrtcVersion")
    audited = scene.audited(
        conda.python, f"open {system.name}", f"open {own.name}", "version nvrtcVersion"
    )

    assert bare.steps[-1].split()[0] == str(theirs)
    assert (audited.steps[-1].split()[0], audited.loaded("nvrtc")) == (str(ours), [own])


def test_kept_pointer_works_after_dlclose(scene, venv):
    steps = [f"open {venv.cudart}", "keep cudaGetLastError", "close", "again"]

    bare, audited = scene.both(venv.python, *steps)

    assert bare.status != 0 and "end" not in bare.stdout.split()
    assert (audited.status, audited.loaded("cudart")) == (0, [venv.cudart])


def test_real_compile_with_the_system_forbidden(scene):
    venv = scene.venv()
    wheel = fetch.wheel(*NVRTC[13])
    venv.site.add_real(wheel)
    nvrtc = file_in(venv.site.path, "libnvrtc.so.13")
    builtins = nvrtc.with_name("libnvrtc-builtins.so.13.0")
    compiler = compile_library(COMPILER, "-std=gnu11", file_in(wheel, nvrtc.name))
    steps = [f"open {nvrtc}", f"open {compiler}", "call compile"]
    assert scene.bare(venv.python, *steps).steps[-1] != "0"
    theirs = scene.on_library_path().path / builtins.name
    shutil.copy(builtins, theirs)
    scene.policy("forbid: system")

    bare, audited = scene.both(venv.python, *steps)

    assert (bare.steps[-1], bare.loaded("nvrtc-builtins")) == ("0", [theirs])
    assert (audited.steps[-1], audited.loaded("nvrtc-builtins")) == ("0", [builtins])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is read on x86-64 only")
@pytest.mark.parametrize(
    "package, version, name",
    [
        ("nvidia-cuda-runtime-cu11", "11.8.89", "libcudart.so.11.0"),
        ("nvidia-cuda-runtime-cu12", "12.0.146", CUDART),
        ("nvidia-cuda-runtime-cu12", "12.4.127", CUDART),
        ("nvidia-cuda-runtime-cu12", "12.9.79", CUDART),
        ("nvidia-cuda-runtime", "13.0.96", "libcudart.so.13"),
        ("nvidia-cuda-runtime", "13.2.86", "libcudart.so.13"),
        (*NVRTC[12], "libnvrtc.so.12"),
        (*NVRTC[13], "libnvrtc.so.13"),
        ("nvidia-nvjitlink-cu12", "12.4.127", "libnvJitLink.so.12"),
    ],
)
def test_version_is_read_from_the_file_alone_and_refined_by_its_package(
    scene, package, version, name
):
    venv = scene.venv()
    venv.site.add_real(fetch.wheel(package, version))
    shutil.copy(file_in(venv.site.path, name), scene.on_library_path().path)

    copies = json.loads(scene.command("explain", "--json", name, venv.path).stdout)["copies"]

    assert [copy["version"] for copy in copies] == [version, version.rsplit(".", 1)[0]]


START_PROFILER = """
int cuptiProfilerHostInitialize();
int start(void) {
    struct { long size; void *unused; int type; const char *chip; void *image, *host; }
        request = {sizeof request, .chip = "GB100"};
    return cuptiProfilerHostInitialize(&request);
}"""


def test_cupti_gets_its_own_companions(scene):
    own, old = (fetch.wheel("nvidia-cuda-cupti-cu12", v) for v in ("12.8.90", "12.6.80"))
    venv = scene.venv()
    venv.site.add_real(own)
    lib = "nvidia/cuda_cupti/lib"
    scene.library_path(old / lib)
    user = scene.extension("user.so", source=START_PROFILER)

    steps = f"global {venv.site.path / lib}/libcupti.so.12", f"open {user}", "call start"
    bare, audited = scene.both(venv.python, *steps)

    assert bare.loaded("nvperf_host") == [old / lib / "libnvperf_host.so"] and bare.steps[-1] != "0"
    assert audited.loaded("nvperf_host") == [venv.site.path / lib / "libnvperf_host.so"]
    assert (audited.steps[-1], audited.stderr) == ("0", "")
