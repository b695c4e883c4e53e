"""A family comes from one install."""

import os

import pytest
from support import standins

BLAS, LT = "libcublas.so.12", "libcublasLt.so.12"
FRONT, GRAPH, OPS = "libcudnn.so.9", "libcudnn_graph.so.9", "libcudnn_ops.so.9"
ENGINE = "libcudnn_engines_tensor_ir.so.9"


def probes(soname, version):
    """The names that cuDNN tries for a part, as far as the soname."""
    base = soname[: -len(".9")]
    return [f"inside {base}.{number}" for number in (version, version.rsplit(".", 1)[0], "9")]


@pytest.mark.parametrize("version", ["12.4.5", "12.9.1"])
@pytest.mark.parametrize("order", [[BLAS, LT], [LT, BLAS]])
def test_cublas_keeps_its_own_cublaslt(scene, version, order):
    venv = scene.venv()
    lt = venv.site.add(LT, "12.8.4")
    blas = venv.site.add(BLAS, "12.8.4", needs=[LT], runpath="$ORIGIN")
    stray = scene.on_library_path().add(LT, version)
    torch = scene.extension("torch.so", order, runpath=blas.parent)

    bare, audited = scene.both(venv.python, f"open {torch}")

    assert (bare.loaded("cublas"), bare.loaded("cublasLt")) == ([blas], [stray])
    assert (audited.loaded("cublas"), audited.loaded("cublasLt")) == ([blas], [lt])
    assert audited.stderr == ""


def test_newer_family_on_the_library_path_is_taken_whole(scene):
    venv = scene.venv()
    venv.site.add(LT, "12.8.4")
    wheel = venv.site.add(BLAS, "12.8.4", needs=[LT], runpath="$ORIGIN")
    system = scene.on_library_path()
    lt, blas = system.add(LT, "12.9.1"), system.add(BLAS, "12.9.1", needs=[LT])

    bare, audited = scene.both(venv.python, f"open {LT}", f"open {wheel}")

    assert (bare.loaded("cublas"), bare.loaded("cublasLt")) == ([wheel], [lt])
    assert (audited.loaded("cublas"), audited.loaded("cublasLt")) == ([blas], [lt])


def test_split_that_cannot_be_prevented_is_reported(scene):
    venv = scene.venv()
    venv.site.add(LT, "12.8.4")
    blas = venv.site.add(BLAS, "12.8.4", needs=[LT], runpath="$ORIGIN")
    stray = scene.directory().add(LT, "12.4.5")

    bare, audited = scene.both(venv.python, f"open {blas}", LD_PRELOAD=stray)

    assert bare.loaded("cublasLt") == audited.loaded("cublasLt") == [stray]
    (warning,) = audited.messages
    assert "come from different releases" in warning and "out of LD_PRELOAD" in warning


def test_renamed_family_keeps_to_itself(scene):
    venv = scene.venv()
    lt = venv.site.add(LT, "12.8.4")
    libs, own_lt_name = venv.site.path / "pkg.libs", "libcublasLt-0a1b2c3d.so.12"
    own_lt = standins.library(libs / own_lt_name, own_lt_name, "12.4.5", symbol_version=LT)
    own_blas = standins.library(
        libs / "libcublas-4e5f6a7b.so.12",
        "libcublas-4e5f6a7b.so.12",
        "12.4.5",
        symbol_version=BLAS,
        needs={(own_lt_name, LT): ["cublasLtSince0"]},
        rpath="$ORIGIN",
    )

    bare, audited = scene.both(venv.python, f"open {lt}", f"open {own_blas}")

    assert bare.loaded("cublasLt") == audited.loaded("cublasLt") == [lt, own_lt]


def cudnn_wheel(site, with_front=True):
    parts = [site.add(part, "9.10.2", runpath="$ORIGIN") for part in (GRAPH, OPS)]
    return [site.add(FRONT, "9.10.2", runpath="$ORIGIN")] * with_front + parts


def test_optional_engine_of_another_release_is_not_found(scene):
    venv = scene.venv()
    front, graph, _ = cudnn_wheel(venv.site)
    engine = scene.directory().add(ENGINE, "9.19.0", link_name=True)
    scene.library_path(graph.parent, engine.parent)
    steps = [f"open {front}", f"inside {GRAPH}", *probes(ENGINE, "9.10.2"), f"inside {ENGINE[:-2]}"]

    bare, audited = scene.both(venv.python, *steps)

    assert bare.loaded("cudnn_engines_tensor_ir") == [engine]
    assert (audited.loaded("cudnn_engines_tensor_ir"), audited.stderr) == ([], "")
    assert audited.loaded("cudnn_graph") == [graph]


def test_version_probe_does_not_lead_to_the_system(scene):
    venv = scene.venv()
    front, graph, ops = cudnn_wheel(venv.site)
    system = scene.on_library_path()
    theirs = system.add(GRAPH, "9.1.0")
    system.add(OPS, "9.1.0")
    steps = [f"open {front}", probes(GRAPH, "9.1.0")[0], probes(OPS, "9.1.0")[0]]

    bare, audited = scene.both(venv.python, *steps)

    assert bare.loaded("cudnn_graph") == [theirs]
    assert (audited.loaded("cudnn_graph"), audited.loaded("cudnn_ops")) == ([graph], [ops])


def test_front_library_bundled_alone_finds_the_environments_parts(scene):
    venv = scene.venv()
    graph, ops = cudnn_wheel(venv.site, with_front=False)
    name = "libcudnn-74a4c495.so.9.1.0"
    front = standins.library(
        venv.site.path / "ct2.libs" / name, name, "9.1.0", symbol_version=FRONT, rpath="$ORIGIN"
    )
    steps = [f"open {front}", *probes(GRAPH, "9.1.0"), *probes(OPS, "9.1.0")]

    bare, audited = scene.both(venv.python, *steps)

    assert bare.loaded("cudnn_graph") == []
    assert (audited.loaded("cudnn_graph"), audited.loaded("cudnn_ops")) == ([graph], [ops])
    assert audited.stderr == ""


def test_builtins_beside_nvrtc_are_supplied_when_the_system_is_forbidden(scene):
    venv = scene.venv()
    nvrtc = venv.site.add("libnvrtc.so.13", "13.0.88", cuda=13)
    builtins = venv.site.add("libnvrtc-builtins.so.13.0", "13.0.88", cuda=13)
    theirs = scene.on_library_path().add("libnvrtc-builtins.so.13.0", "13.0.48")
    scene.policy("forbid: system")

    bare, audited = scene.both(venv.python, f"open {nvrtc}", "inside libnvrtc-builtins.so.13.0")

    assert (bare.loaded("nvrtc-builtins"), audited.loaded("nvrtc-builtins")) == (
        [theirs],
        [builtins],
    )


def test_builtins_of_another_minor_never_answer(scene):
    venv = scene.venv()
    venv.site.add("libnvrtc-builtins.so.12.8", "12.8.93")
    nvrtc = scene.directory().add("libnvrtc.so.12", "12.4.127")

    bare, audited = scene.both(venv.python, f"open {nvrtc}", "inside libnvrtc-builtins.so.12.4")

    assert bare.failures == audited.failures != []


def sparse_of_two_majors(scene):
    """cuSPARSE has one soname in CUDA 12 and 13, and the loader comes to CUDA 13's first."""
    copies = {}
    for major, version in ((13, "12.6.3"), (12, "12.5.8")):
        directory = scene.on_library_path(f"cuda{major}")
        directory.add(f"libnvJitLink.so.{major}", f"{major}.0.1")
        directory.add(f"libcudart.so.{major}", f"{major}.0.1")
        copies[major] = directory.add(
            "libcusparse.so.12", version, needs=[f"libnvJitLink.so.{major}"]
        )
    return copies


@pytest.mark.parametrize("told_by", ["policy", "requester", "loaded runtime"])
def test_shared_soname_is_answered_in_the_right_major(scene, told_by):
    copies = sparse_of_two_majors(scene)
    steps = ["open libcusparse.so.12"]
    if told_by == "policy":
        scene.policy("require: {major: 12}")
    elif told_by == "requester":
        steps = [f"open {scene.extension('ext.so', ['libcusparse.so.12', 'libcudart.so.12'])}"]
    else:
        steps.insert(0, "open libcudart.so.12")

    bare, audited = scene.both(scene.program(), *steps)

    assert (bare.loaded("cusparse"), audited.loaded("cusparse")) == ([copies[13]], [copies[12]])


def test_major_of_a_copy_is_told_by_its_package(scene):
    venv = scene.venv()
    venv.site.add("libcudart.so.12", "12.8.90")
    venv.site.add("libnccl.so.2", "2.28.9", cuda=13)
    system = scene.on_library_path().add("libnccl.so.2", "2.21.5")
    scene.library_path(system.parent, venv.site.path / "nvidia/cuda_runtime/lib")
    extension = scene.extension("ext.so", ["libnccl.so.2", "libcudart.so.12"])

    bare, audited = scene.both(venv.python, f"open {extension}")

    assert bare.loaded("nccl") == audited.loaded("nccl") == [system]


def test_part_that_the_catalog_has_not_heard_of_stays_in_its_release(scene):
    venv = scene.venv()
    front, graph, _ = cudnn_wheel(venv.site)
    own = venv.site.add("libcudnn_future.so.9", "9.10.2")
    system = scene.on_library_path()
    theirs = [system.add(f"libcudnn_{name}.so.9", "9.19.0") for name in ("future", "further")]
    steps = [f"open {graph}", f"open {front}", *(f"inside {f.name[:-5]}" for f in theirs)]

    bare, audited = scene.both(venv.python, *steps)

    assert bare.loaded("cudnn_future") + bare.loaded("cudnn_further") == theirs
    assert audited.loaded("cudnn_future") + audited.loaded("cudnn_further") == [own]


def test_hard_link_on_the_library_path_does_not_move_the_family(scene):
    venv = scene.venv()
    front, graph, ops = cudnn_wheel(venv.site)
    system = scene.on_library_path()
    os.link(graph, system.path / GRAPH)
    theirs = system.add(OPS, "9.1.0")

    bare, audited = scene.both(venv.python, f"open {front}", f"inside {GRAPH}", f"inside {OPS}")

    assert (bare.loaded("cudnn_ops"), audited.loaded("cudnn_ops")) == ([theirs], [ops])
