"""CuPy for CUDA 12 with NVIDIA's wheels. 13.6 leaves them to the loader; 14.3 looks for them."""

import pytest

from .builds import built, venv
from .setups import Setup, extension, wheel_directories

CUPY = """\
import cupy
from cupy_backends.cuda.libs import nvrtc
nvrtc.compileProgram(nvrtc.createProgram("__global__ void k() {}", "k.cu", [], []), [])
print(*nvrtc.getVersion())
from cupy.cuda import cufft
from cupy_backends.cuda.libs import cusolver
print(cufft.getVersion())
"""
LIBRARIES = ("nvrtc", "nvrtc-builtins", "cufft", "cusolver", "cusparse", "nvJitLink", "cublasLt")


@pytest.fixture(scope="module")
def env(request):
    with built(request.param, venv) as install:
        yield install


cupy_13 = pytest.mark.parametrize("env", ["cupy-13"], indirect=True)
cupy_14 = pytest.mark.parametrize("env", ["cupy-14"], indirect=True)


@cupy_13
def test_healthy_use_with_the_wheels_on_the_library_path_is_unchanged(env):
    Setup(env, LD_LIBRARY_PATH=wheel_directories(env)).assert_unchanged(CUPY, *LIBRARIES)


@cupy_13
def test_wheels_on_no_search_path(env):
    setup = Setup(env)
    assert "libnvrtc.so.12: cannot open shared object file" in setup.plain(CUPY).stderr

    audited = setup.audited(CUPY)
    audited.assert_all_from_environment(*LIBRARIES)
    assert audited.stdout.splitlines()[0] == "12 8"


@cupy_13
def test_older_nvrtc_on_the_library_path(env, cuda_12_1):
    setup = Setup(env, cuda_12_1)
    plain = setup.plain(CUPY)
    assert plain.sources["nvrtc"] == ["toolkit"]
    assert plain.stdout.splitlines()[0] == "12 1"

    audited = setup.audited(CUPY)
    audited.assert_all_from_environment(*LIBRARIES)
    assert audited.stdout.splitlines()[0] == "12 8"


@cupy_13
def test_check_is_clean_with_the_wheels_on_the_library_path(env):
    Setup(env, LD_LIBRARY_PATH=wheel_directories(env)).check().assert_clean()


@cupy_13
def test_check_names_the_wheels_that_nothing_finds(env):
    Setup(env).check().assert_names("env", "nvrtc", "cufft", "cusolver")


@cupy_14
def test_healthy_use_is_unchanged(env):
    Setup(env).assert_unchanged(CUPY, *LIBRARIES)


@cupy_14
def test_extension_loads_an_older_nvjitlink_first(env, cuda_12_1):
    setup = Setup(env, cuda_12_1)
    code = extension(cuda_12_1, "nvJitLink") + CUPY
    plain = setup.plain(code)
    assert "undefined symbol: __nvJitLink" in plain.stderr
    assert plain.sources["nvJitLink"] == ["toolkit"]

    setup.audited(code).assert_all_from_environment(*LIBRARIES)


@cupy_14
def test_check_is_clean_when_healthy(env):
    Setup(env).check().assert_clean()


@cupy_14
def test_check_names_the_older_nvjitlink(env, cuda_12_1):
    Setup(env, cuda_12_1).check().assert_names("toolkit", "nvJitLink")
