"""A kernel launch that two runtimes drop, on libraries built by nvcc and NVIDIA's real cudarts."""

import os
import subprocess
from types import SimpleNamespace

import pytest
from support import fetch, standins
from support.toolchain import MODULE, ROOT

CUDART = "libcudart.so.13"
OLDER, NEWER = "13.0.96", "13.2.86"


def wheel(version):
    return fetch.wheel("nvidia-cuda-runtime", version)


def runtime(version):
    return wheel(version) / "nvidia/cu13/lib" / CUDART


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The one kernel in a library for each runtime, shared or static."""
    out = tmp_path_factory.mktemp("launch")
    result = subprocess.run(
        [ROOT / "examples/demo/build-kernel", out / "kernel.o"], capture_output=True, text=True
    )
    if result.returncode and "No matching distribution" in result.stderr:
        pytest.skip(f"cannot fetch nvcc: {result.stderr.splitlines()[-1]}")
    assert result.returncode == 0, result.stderr

    def link(name, *flags):
        subprocess.run(["c++", "-shared", "-o", out / name, out / "kernel.o", *flags], check=True)
        return out / name

    shared = {
        v: link(f"{v}.so", runtime(v), f"-Wl,-rpath,{runtime(v).parent}") for v in (OLDER, NEWER)
    }
    return SimpleNamespace(shared=shared, link=link)


def launch(program, *steps, **variables):
    """Outside a scene, which would hide the driver. Gives whether the launch reached the runtime,
    what the kernel stored (-1 with no GPU), how many runtimes are mapped, and the warnings."""
    kept = {name: os.environ[name] for name in ("CUDA_VISIBLE_DEVICES",) if name in os.environ}
    variables = {**kept, "CUDAAUDIT_POLICY": os.devnull, **variables}
    result = subprocess.run(
        [program, *steps, "version launch"],
        env=variables,
        capture_output=True,
        text=True,
        check=True,
    )
    lines = result.stdout.splitlines()
    reached, stored = map(int, [line for line in lines if line.startswith("step ")][-1].split()[1:])
    runtimes = sum(line.startswith("loaded ") and "/libcudart" in line for line in lines)
    return SimpleNamespace(
        reached=reached, stored=stored, runtimes=runtimes, warnings=result.stderr
    )


def layout(built, first, second):
    libraries = built.shared
    return (
        f"open {libraries[first]}",
        f"global {runtime(second)}",
        f"global {libraries[first]}",
        f"open {libraries[second]}",
    )


def assert_dropped(result):
    assert not result.reached and result.stored in (-1, 0), result


def assert_launched(result):
    assert result.reached and result.stored in (-1, 42), result


def without_and_with(scene, built, how):
    steps = (
        layout(built, NEWER, OLDER) if how == "the first is newer" else layout(built, OLDER, NEWER)
    )
    variables = {} if how == "the first is newer" else {"PYTHONPATH": wheel(NEWER)}
    program = scene.program()
    return launch(program, *steps, **variables), launch(
        program, *steps, **variables, LD_AUDIT=MODULE
    )


@pytest.mark.gpu
@pytest.mark.parametrize("how", ["the first is newer", "the second is the environment's"])
def test_launch_is_dropped_by_two_runtimes_and_not_by_one(scene, built, how, record_property):
    bare, audited = without_and_with(scene, built, how)

    assert_dropped(bare)
    assert_launched(audited)
    assert (bare.runtimes, audited.runtimes, audited.warnings) == (2, 1, "")
    record_property("on a GPU", audited.stored == 42)


def test_newer_second_runtime_from_elsewhere_still_drops_it_until_the_hint_is_taken(scene, built):
    steps = layout(built, OLDER, NEWER)

    bare, audited = (
        launch(scene.program(), *steps),
        launch(scene.program(), *steps, LD_AUDIT=MODULE),
    )

    assert_dropped(bare)
    assert_dropped(audited)
    assert f"a second {CUDART}" in audited.warnings
    hinted = audited.warnings.split("hint: export LD_PRELOAD=")[1].split("${")[0]
    assert_launched(launch(scene.program(), *steps, LD_AUDIT=MODULE, LD_PRELOAD=hinted))


@pytest.mark.parametrize("flags", [[], ["-Wl,-Bsymbolic-functions"]])
def test_static_runtimes_are_beyond_the_module_and_a_linker_flag_cures_them(scene, built, flags):
    static = runtime(OLDER).with_name("libcudart_static.a")
    first = built.link(f"static{len(flags)}.so", static, *flags)
    steps = f"global {first}", f"open {standins.put(first, scene.root / 'second.so')}"

    for variables in {}, {"LD_AUDIT": MODULE}:
        (assert_launched if flags else assert_dropped)(launch(scene.program(), *steps, **variables))
