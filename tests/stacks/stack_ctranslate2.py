"""CTranslate2, which bundles cuDNN 9.1's front library alone, with cuDNN 9.10's wheel.

It stops at the missing driver, so the code below makes cuDNN calls and the dlopen of cuBLAS
itself.
"""

import pytest

from .builds import built, venv
from .setups import Setup, wheel_directories

CUDNN = """\
import ctranslate2
print("float32" in ctranslate2.get_supported_compute_types("cpu"))
(front,) = pathlib.Path(ctranslate2.__path__[0] + ".libs").glob("libcudnn-*")
cudnn = ctypes.CDLL(front)
print(cudnn.cudnnGetVersion())
assert cudnn.cudnnCreateTensorDescriptor(ctypes.byref(ctypes.c_void_p())) == 0
"""
CUBLAS = 'ctypes.CDLL("libcublas.so.12")'
LIBRARIES = ("cudnn_graph", "cudnn_ops", "cublas", "cublasLt")


@pytest.fixture(scope="module")
def env():
    with built("ctranslate2", venv) as install:
        yield install


def assert_parts_come_from_the_wheel(run):
    run.assert_quiet_success()
    assert run.sources == {"cudnn": ["bundle"], **dict.fromkeys(LIBRARIES, ["env"])}
    assert run.stdout.split() == ["True", "91002"]


def test_healthy_use_is_unchanged(env):
    setup = Setup(env, LD_LIBRARY_PATH=wheel_directories(env))
    assert_parts_come_from_the_wheel(setup.assert_unchanged(CUDNN + CUBLAS, *LIBRARIES))


def test_wheels_on_no_search_path(env):
    setup = Setup(env)
    plain = setup.plain(CUDNN)
    assert plain.status != 0
    assert "Unable to load any of {libcudnn_graph" in plain.stdout + plain.stderr

    assert_parts_come_from_the_wheel(setup.audited(CUDNN + CUBLAS))


def test_toolkit_in_the_loaders_cache(env, cuda_12_1):
    setup = Setup(env, cuda_12_1, cached=True)
    plain = setup.plain(CUDNN + CUBLAS)
    assert plain.sources == {"cudnn": ["bundle"], **dict.fromkeys(LIBRARIES, ["toolkit"])}

    assert_parts_come_from_the_wheel(setup.audited(CUDNN + CUBLAS))


def test_toolkit_answers_the_probe_for_the_full_version(env, cuda_12_1):
    """The wheel comes first on the path, but cuDNN asks for .so.9.1.0 before .so.9."""
    setup = Setup(env, cuda_12_1, LD_LIBRARY_PATH=f"{wheel_directories(env)}:{cuda_12_1.lib64}")
    assert setup.plain(CUDNN).sources["cudnn_ops"] == ["toolkit"]

    assert_parts_come_from_the_wheel(setup.audited(CUDNN + CUBLAS))


def test_check_is_clean_with_the_wheels_on_the_library_path(env):
    Setup(env, LD_LIBRARY_PATH=wheel_directories(env)).check().assert_clean()


def test_check_names_the_parts_that_the_front_library_cannot_find(env):
    Setup(env).check().assert_names("env", "cudnn_graph")


def test_check_names_the_toolkits_parts(env, cuda_12_1):
    Setup(env, cuda_12_1).check().assert_names("toolkit", "cudnn_graph")
