"""onnxruntime-gpu, whose CUDA provider has no run path, with NVIDIA's wheels.

With no driver a session falls back to the processor either way. What differs is whether the
provider's library loaded first.
"""

import pytest

from .builds import built, venv
from .setups import Setup, wheel_directories

SESSION = """\
import onnxruntime
from onnxruntime.datasets import get_example
onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=["CUDAExecutionProvider"])
print("providers_cuda.so" in pathlib.Path("/proc/self/maps").read_text())
"""
PRELOAD = "import onnxruntime; onnxruntime.preload_dlls()\n"
LIBRARIES = ("cudart", "cublas", "cublasLt", "cudnn", "cufft", "curand")


@pytest.fixture(scope="module")
def env():
    with built("onnxruntime", venv) as install:
        yield install


def provider_loaded(run):
    return run.stdout.splitlines()[-1] == "True"


def test_healthy_session_with_its_own_preloading_is_unchanged(env):
    assert provider_loaded(Setup(env).assert_unchanged(PRELOAD + SESSION, *LIBRARIES))


def test_healthy_session_with_the_wheels_on_the_library_path_is_unchanged(env):
    setup = Setup(env, LD_LIBRARY_PATH=wheel_directories(env))
    assert provider_loaded(setup.assert_unchanged(SESSION, *LIBRARIES))


def test_wheels_on_no_search_path(env):
    setup = Setup(env)
    plain = setup.plain(SESSION)
    assert "libcublasLt.so.12: cannot open shared object file" in plain.stderr
    assert not provider_loaded(plain)

    audited = setup.audited(SESSION)
    audited.assert_all_from_environment(*LIBRARIES)
    assert provider_loaded(audited)


def test_older_libraries_ahead_of_the_wheels(env, cuda_12_1):
    setup = Setup(env, cuda_12_1, LD_LIBRARY_PATH=f"{cuda_12_1.lib64}:{wheel_directories(env)}")
    plain = setup.plain(SESSION)
    assert plain.strays == dict.fromkeys(["cublas", "cublasLt", "cudart", "cudnn"], ["toolkit"])

    audited = setup.audited(SESSION)
    audited.assert_all_from_environment(*LIBRARIES)
    assert provider_loaded(audited)


def test_check_is_clean_with_the_wheels_on_the_library_path(env):
    Setup(env, LD_LIBRARY_PATH=wheel_directories(env)).check().assert_clean()


def test_check_names_the_wheels_that_nothing_finds(env):
    Setup(env).check().assert_names("env", *LIBRARIES)
