"""examples/handoff, built against NVIDIA's headers, with an older runtime for the producer."""

import os
import shutil
import subprocess

import pytest
from support import fetch
from support.toolchain import COMMAND, ROOT

NO_GPU = 77
HANDOVERS = [
    f"{memory} memory, {stream} stream: ok"
    for memory in ("device", "managed")
    for stream in ("own", "legacy", "per-thread")
]


def runtime(version):
    return fetch.wheel("nvidia-cuda-runtime-cu12", version) / "nvidia/cuda_runtime"


@pytest.fixture(scope="module")
def old():
    return runtime("12.4.127") / "lib/libcudart.so.12"


@pytest.fixture(scope="module")
def new():
    return runtime("12.8.90") / "lib/libcudart.so.12"


@pytest.fixture(scope="module")
def handoff(tmp_path_factory, old):
    out = tmp_path_factory.mktemp("handoff")
    settings = [
        f"OUT={out}",
        f"CUDART={old}",
        f"CUDA_INCLUDE={' '.join(map(str, fetch.cuda_include_directories()))}",
        "CFLAGS=-O2 -Wall -Wextra -Werror",
    ]
    subprocess.run(["make", "-sC", ROOT / "examples/handoff", *settings], check=True)
    return out / "handoff"


@pytest.fixture(scope="module")
def environment(new):
    """The variables that make the newer runtime's wheel the program's environment."""
    return {"PYTHONPATH": str(new.parents[3])}


def runtimes_called(run):
    assert run.status in (0, NO_GPU), run
    return dict(line.split(" calls ") for line in run.stdout.splitlines() if " calls " in line)


def test_each_library_calls_its_own_runtime_without_the_module(scene, handoff, old, new):
    run = scene.bare(handoff, new)
    assert runtimes_called(run) == {"producer": str(old), "consumer": str(new)}
    assert "two runtimes" in run.stdout


def test_both_libraries_call_one_runtime_with_the_module(scene, handoff, environment, new):
    run = scene.audited(handoff, new, **environment)
    assert runtimes_called(run) == {"producer": str(new), "consumer": str(new)}
    assert "one runtime" in run.stdout
    assert run.stderr == ""


@pytest.mark.gpu
@pytest.mark.parametrize("sanitized", [False, True], ids=["plain", "compute-sanitizer"])
def test_work_is_handed_over_on_a_gpu(
    handoff, environment, new, sanitized, tmp_path, record_property
):
    """Outside a scene, which would hide the driver."""

    def run(*wrapper):
        command = [*wrapper, COMMAND, "run", handoff, new]
        variables = {**os.environ, **environment}
        return subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)

    result = run()
    if result.returncode == NO_GPU:
        pytest.skip(result.stdout.splitlines()[-1])
    if sanitized:
        if not shutil.which("compute-sanitizer"):
            pytest.skip("compute-sanitizer is not on PATH")
        result = run("compute-sanitizer", "--target-processes=all", "--error-exitcode=1")

    assert result.returncode == 0, result.stdout + result.stderr
    assert {"one runtime", *HANDOVERS} <= set(result.stdout.splitlines())
    record_property("on a GPU", True)
