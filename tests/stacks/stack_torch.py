"""PyTorch 2.9.0 for CUDA 12.8, beside a CUDA 12.1 toolkit.

Its libraries carry DT_RPATH, which outranks LD_LIBRARY_PATH. The toolkit's cudart, nvJitLink and
cuBLASLt therefore get in only when something loads them before torch is imported.
"""

import pytest

from .builds import built, venv
from .setups import Setup, extension

TORCH = """\
import torch
print(torch.ones(2, 3).sum().item(), torch.backends.cudnn.version())
"""
OUTPUT = "6.0 91002"
LIBRARIES = (
    "cudart",
    "nvJitLink",
    "cublas",
    "cublasLt",
    "cusparse",
    "cudnn",
    "cudnn_graph",
    "nccl",
)


@pytest.fixture(scope="module")
def env():
    with built("torch", venv) as install:
        yield install


def test_healthy_import_is_unchanged(env):
    assert Setup(env).assert_unchanged(TORCH, *LIBRARIES).stdout == OUTPUT


def test_older_cudnn_on_the_library_path(env, cuda_12_1):
    setup = Setup(env, cuda_12_1)
    plain = setup.plain(TORCH)
    assert "cuDNN version incompatibility" in plain.stderr
    assert plain.strays == {"cudnn_graph": ["toolkit"]}

    audited = setup.audited(TORCH)
    audited.assert_all_from_environment(*LIBRARIES)
    assert audited.stdout == OUTPUT


@pytest.mark.parametrize(
    ("library", "symbol"),
    [("cudart", "cudaGetDriverEntryPointByVersion"), ("nvJitLink", "__nvJitLinkCreate_12_8")],
)
def test_extension_loads_an_older_library_first(env, cuda_12_1, library, symbol):
    setup = Setup(env, cuda_12_1)
    code = extension(cuda_12_1, library) + TORCH
    plain = setup.plain(code)
    assert f"undefined symbol: {symbol}" in plain.stderr
    assert "toolkit" in plain.sources[library]

    audited = setup.audited(code)
    audited.assert_all_from_environment(*LIBRARIES)
    assert audited.stdout == OUTPUT


def test_extension_loads_an_older_cublaslt_first(env, cuda_12_1):
    setup = Setup(env, cuda_12_1)
    code = extension(cuda_12_1, "cublasLt") + "import torch"
    plain = setup.plain(code)
    assert plain.status == 0, plain.stderr
    assert plain.strays == {"cublasLt": ["toolkit"]}

    setup.audited(code).assert_all_from_environment("cublas", "cublasLt")


def test_preloaded_older_cudart_is_explained(env, cuda_12_1):
    old = cuda_12_1.lib64 / "libcudart.so.12"
    setup = Setup(env, LD_PRELOAD=old)
    assert "undefined symbol: cudaGetDriverEntryPointByVersion" in setup.plain(TORCH).stderr

    audited = setup.audited(TORCH)
    assert audited.status == 1
    explanation = audited.stderr.partition("Traceback")[0]
    for fact in ("cudaGetDriverEntryPointByVersion", str(old), "LD_PRELOAD", "cuda_runtime/lib"):
        assert fact in explanation


def test_torchvision_shares_the_runtime_instead_of_mapping_its_own(env):
    setup = Setup(env)
    code = """\
import torch
from torchvision.io import decode_png, encode_png
print(decode_png(encode_png(torch.ones(3, 2, 2, dtype=torch.uint8))).sum().item())
"""
    plain = setup.plain(code)
    assert plain.strays == {"cudart": ["bundle", "env"], "nvjpeg": ["bundle"]}

    audited = setup.audited(code)
    audited.assert_quiet_success()
    assert audited.strays == {"nvjpeg": ["bundle"]}
    assert audited.stdout == plain.stdout == "12"


def test_check_finds_only_torchvisions_runtime_when_healthy(env):
    checked = Setup(env).check()
    assert checked.status == 0
    assert checked.copies == {("cudart", "env"), ("cudart", "bundle")}


def test_check_names_the_toolkits_libraries(env, cuda_12_1):
    checked = Setup(env, cuda_12_1).check()
    checked.assert_names("toolkit", "cudart", "nvJitLink", "cublasLt", "cudnn_graph")


def test_check_says_that_the_module_cannot_fix_a_preload(env, cuda_12_1):
    checked = Setup(env, LD_PRELOAD=cuda_12_1.lib64 / "libcudart.so.12").check()
    assert checked.status == 1
    assert any("cudaGetDriverEntryPointByVersion" in message for message in checked.messages)
