"""CUDA-Q and PyTorch, both for CUDA 13, beside a CUDA 13 toolkit that is a little older."""

import pytest

from .builds import built, venv
from .setups import Setup, extension

BELL_PAIR = """
cudaq.set_target("qpp-cpu")
kernel = cudaq.make_kernel()
qubits = kernel.qalloc(2)
kernel.h(qubits[0])
kernel.cx(qubits[0], qubits[1])
kernel.mz(qubits)
print(*sorted(cudaq.sample(kernel)), torch.ones(2, 3).sum().item())
"""
OUTPUT = "00 11 6.0"
LIBRARIES = ("cudart", "nvJitLink", "cusparse", "cublasLt", "custatevec", "cutensor", "cudnn")

both_orders = pytest.mark.parametrize("modules", ["cudaq,torch", "torch,cudaq"])


@pytest.fixture(scope="module")
def env():
    with built("cudaq", venv) as install:
        yield install


@both_orders
def test_healthy_import_is_unchanged(env, cuda_13_0, modules):
    code = f"import {modules}{BELL_PAIR}"
    setup = Setup(env, cuda_13_0, cached=True)
    assert setup.assert_unchanged(code, *LIBRARIES).stdout == OUTPUT


@pytest.mark.parametrize(
    ("modules", "strays"),
    [
        ("cudaq,torch", {"cusparse": ["env", "toolkit"], "nvJitLink": ["env", "toolkit"]}),
        ("torch,cudaq", {}),
    ],
    ids=["cudaq,torch", "torch,cudaq"],
)
def test_toolkit_on_the_library_path(env, cuda_13_0, modules, strays):
    setup = Setup(env, cuda_13_0)
    code = f"import {modules}{BELL_PAIR}"
    assert setup.plain(code).strays == strays

    audited = setup.audited(code)
    audited.assert_all_from_environment(*LIBRARIES)
    assert audited.stdout == OUTPUT


@both_orders
def test_extension_loads_the_toolkits_runtime_first(env, cuda_13_0, modules):
    setup = Setup(env, cuda_13_0, cached=True)
    code = extension(cuda_13_0, "cudart") + f"import {modules}{BELL_PAIR}"
    assert setup.plain(code).sources["cudart"] == ["env", "toolkit"]

    audited = setup.audited(code)
    audited.assert_all_from_environment(*LIBRARIES)
    assert audited.stdout == OUTPUT


def test_check_is_clean_when_healthy(env):
    Setup(env).check().assert_clean()


def test_check_names_the_toolkits_libraries(env, cuda_13_0):
    Setup(env, cuda_13_0).check().assert_names("toolkit", "cudart", "cusparse", "nvJitLink")
