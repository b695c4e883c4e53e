"""Programs that work without the module, in set-ups where a rule taken too far would break them."""

import pytest
from support import standins
from support.standins import since
from support.toolchain import compile_library

CUDART, JITLINK, SPARSE = "libcudart.so.12", "libnvJitLink.so.12", "libcusparse.so.12"
RENAMED = "libcudart-9335f6a2.so.12"


def assert_unchanged(bare, audited):
    assert (bare.status, bare.failures) == (0, [])
    assert (audited.stdout, audited.stderr) == (bare.stdout, "")


@pytest.mark.parametrize("order", [1, -1])
def test_users_library_named_like_a_cudnn_part(scene, order):
    venv = scene.venv()
    files = [scene.extension("libcudnn_helpers.so"), venv.site.add("libcudnn_graph.so.9", "9.10.2")]

    assert_unchanged(*scene.both(venv.python, *(f"open {file}" for file in files[::order])))


def test_users_plugin_named_like_the_driver(scene):
    standins.driver(scene.on_library_path().path / "libcuda.so.1")
    plugin = standins.put(compile_library("int f;", "-nostdlib"), scene.root / "plugins/libcuda.so")

    assert_unchanged(*scene.both(scene.program(), f"open {plugin}"))


@pytest.mark.parametrize("old_is_loaded", [False, True])
def test_environments_copy_whose_own_needs_cannot_be_met(scene, old_is_loaded):
    venv = scene.venv()
    venv.site.add(SPARSE, "12.5.8", needs={JITLINK: [since(JITLINK, 8)]})
    system = scene.on_library_path()
    old = system.add(JITLINK, "12.4.127")
    system.add(SPARSE, "12.3.1", needs={JITLINK: [since(JITLINK, 4)]})
    if old_is_loaded:
        venv.site.add(JITLINK, "12.8.93")

    assert_unchanged(*scene.both(venv.python, *[f"open {old}"] * old_is_loaded, f"open {SPARSE}"))


def test_loaded_library_tells_the_major_where_there_is_no_runtime(scene):
    venv = scene.venv()
    venv.site.add("libcudart.so.13", "13.0.96", cuda=13)
    venv.site.add(SPARSE, "12.6.3", cuda=13)
    system = scene.on_library_path()
    for soname in (CUDART, "libcublas.so.12", SPARSE):
        system.add(soname, "12.5.8")

    assert_unchanged(*scene.both(venv.python, "open libcublas.so.12", f"open {SPARSE}"))


def test_extension_of_another_major_does_not_take_the_frameworks_nccl_away(scene):
    venv = scene.venv()
    nccl = venv.site.add("libnccl.so.2", "2.27.5", cuda=13)
    system = scene.directory()
    system.add("libnccl.so.2", "2.18.1")
    system.add(CUDART, "12.4.127")
    scene.loader_cache(system)
    extension = scene.extension("ext.so", [nccl.name, CUDART], runpath=nccl.parent)
    torch = scene.extension("torch.so", {nccl.name: ["ncclSince27"]}, runpath=nccl.parent)

    assert_unchanged(*scene.both(venv.python, f"open {extension}", f"open {torch}"))


def test_active_environment_does_not_bring_its_runtime_libraries_into_a_stranger(scene):
    conda = scene.conda(cuda="12.8")
    system = scene.on_library_path()
    for directory, cuda, cxx in ((scene.directory("conda/lib"), 8, 1), (system, 4, 2)):
        directory.add("libcxx.so.6", f"6.{cxx}.0")
        directory.add("libcublasLt.so.12", f"12.{cuda}.1", needs=["libcxx.so.6"], rpath="$ORIGIN")
    plugin = scene.extension("plugin.so", {"libcxx.so.6": ["cxxSince2"]})
    steps = ["open libcublasLt.so.12", f"open {plugin}"]

    assert_unchanged(*scene.both(scene.program(), *steps, CONDA_PREFIX=conda.path))


def test_renamed_member_of_another_release_does_not_split_a_family(scene):
    venv = scene.venv()
    lt = venv.site.add("libcublasLt.so.12", "12.8.4")
    blas = venv.site.add("libcublas.so.12", "12.8.4", needs=[lt.name], runpath="$ORIGIN")
    name = "libcublasLt-0a1b2c3d.so.12.9.1"
    renamed = standins.library(scene.root / name, name, "12.9.1", symbol_version=lt.name)

    bare, audited = scene.both(venv.python, f"open {renamed}", f"open {blas}")

    assert bare.loaded("cublasLt") == audited.loaded("cublasLt") == [renamed, lt]


@pytest.mark.not_explained
def test_destructor_that_loads_at_exit(scene):
    system = scene.on_library_path()
    system.add(CUDART, "12.8.90")
    standins.library(system.path / RENAMED, RENAMED, "12.4.127", symbol_version=CUDART)
    extension = scene.extension("ext.so", {(RENAMED, CUDART): ["cudaSince0"]})
    source = f"""#include <stdio.h>
        __attribute__((destructor)) static void last(void) {{
            puts(dlopen("{extension}", RTLD_NOW) ? "step late" : "step failed late"); }}"""
    standins.extension(system.path / "late.so", source=source)
    needs = {CUDART: ["cudaSince0"], "late.so": []}

    bare, audited = scene.both(scene.program("app", needs))

    assert (bare.status, bare.steps) == (audited.status, audited.steps) == (0, ["late"])


def test_preloaded_soname_that_the_program_also_needs(scene):
    scene.venv().site.add("libnccl.so.2", "2.27.5")
    scene.on_library_path().add("libnccl.so.2", "2.21.5")
    app = scene.program("venv/bin/app", ["libnccl.so.2"])

    assert_unchanged(*scene.both(app, LD_PRELOAD="libnccl.so.2"))
