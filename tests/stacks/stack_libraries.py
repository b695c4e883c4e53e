"""CUDA 12.8's large libraries with no framework: those that must match one another."""

import pytest

from .builds import built, venv
from .setups import Setup

WHEEL = """\
import sysconfig
def wheel(path):
    return ctypes.CDLL(f"{sysconfig.get_path('purelib')}/nvidia/{path}")
"""
CUSPARSE = f"""{WHEEL}
wheel("cusparse/lib/libcusparse.so.12")
major, minor = ctypes.c_uint(), ctypes.c_uint()
ctypes.CDLL("libnvJitLink.so.12").nvJitLinkVersion(ctypes.byref(major), ctypes.byref(minor))
print(major.value, minor.value)
"""
CUBLAS = f"""{WHEEL}
print(wheel("cublas/lib/libcublas.so.12").cublasLtGetVersion())
"""
CUDNN = f"""{WHEEL}
cudnn = wheel("cudnn/lib/libcudnn.so.9")
for create in ("Tensor", "Convolution", "RNN"):
    assert getattr(cudnn, f"cudnnCreate{{create}}Descriptor")(ctypes.byref(ctypes.c_void_p())) == 0
print(cudnn.cudnnGetVersion())
"""


@pytest.fixture(scope="module")
def env():
    with built("libraries", venv) as install:
        yield install


@pytest.mark.parametrize(
    ("code", "library"),
    [(CUSPARSE, "nvJitLink"), (CUBLAS, "cublasLt"), (CUDNN, "cudnn_ops")],
    ids=["cusparse", "cublas", "cudnn"],
)
def test_healthy_load_is_unchanged(env, code, library):
    Setup(env).assert_unchanged(code, library)


def test_cusparse_gets_its_own_nvjitlink(env, cuda_12_1):
    setup = Setup(env, cuda_12_1)
    assert "undefined symbol: __nvJitLinkCreate_12_8" in setup.plain(CUSPARSE).stderr

    audited = setup.audited(CUSPARSE)
    audited.assert_all_from_environment("cusparse", "nvJitLink")
    assert audited.stdout == "12 8"


def test_library_that_only_the_toolkit_has_still_loads_from_it(env, cuda_12_1):
    audited = Setup(env, cuda_12_1).audited(CUSPARSE + 'ctypes.CDLL("libnvrtc.so.12")')
    audited.assert_quiet_success()
    assert audited.strays == {"nvrtc": ["toolkit"]}


@pytest.mark.parametrize(("toolkit", "version"), [("cuda_12_1", "120103"), ("cuda_12_9", "120903")])
def test_cublas_gets_its_own_cublaslt(env, request, toolkit, version):
    setup = Setup(env, request.getfixturevalue(toolkit))
    plain = setup.plain(CUBLAS)
    assert plain.sources == {"cublas": ["env"], "cublasLt": ["toolkit"]}
    assert plain.stdout == version

    audited = setup.audited(CUBLAS)
    audited.assert_all_from_environment("cublas", "cublasLt")
    assert audited.stdout == "120804"


@pytest.mark.parametrize(("toolkit", "version"), [("cuda_12_1", "90100"), ("cuda_12_9", "92900")])
def test_cudnn_gets_its_own_parts(env, request, toolkit, version):
    setup = Setup(env, request.getfixturevalue(toolkit))
    plain = setup.plain(CUDNN)
    assert plain.sources["cudnn"] == ["env"]
    assert plain.sources["cudnn_graph"] == plain.sources["cudnn_ops"] == ["toolkit"]
    assert plain.stdout == version

    audited = setup.audited(CUDNN)
    audited.assert_all_from_environment("cudnn", "cudnn_graph", "cudnn_ops", "cudnn_adv")
    assert audited.stdout == "91002"


def test_cudnn_part_of_a_later_release_is_not_mixed_in(env, cuda_12_9):
    setup = Setup(env, cuda_12_9)
    code = f"""{WHEEL}
wheel("cudnn/lib/libcudnn_graph.so.9")
try:
    ctypes.CDLL("libcudnn_ext.so.9")
except OSError:
    print("absent")
"""
    assert setup.plain(code).sources == {"cudnn_graph": ["env"], "cudnn_ext": ["toolkit"]}

    audited = setup.audited(code)
    audited.assert_all_from_environment("cudnn_graph")
    assert audited.stdout == "absent"


def test_check_is_clean_when_healthy(env):
    Setup(env).check().assert_clean()


def test_check_names_the_older_libraries(env, cuda_12_1):
    Setup(env, cuda_12_1).check().assert_names("toolkit", "nvJitLink", "cublasLt", "cudnn_graph")


def test_check_names_the_newer_libraries(env, cuda_12_9):
    Setup(env, cuda_12_9).check().assert_names("toolkit", "cublasLt", "cudnn_graph")
