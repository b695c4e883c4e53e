"""PyTorch 2.5.1 (CUDA 12.4, cuDNN 9.1) and 2.0.1 (CUDA 11.7, cuDNN 8), beside a CUDA 12 toolkit."""

import pytest

from .builds import built, venv
from .setups import Setup

TORCH = """\
import torch
print(torch.ones(2, 3).sum().item(), torch.backends.cudnn.version())
"""
LIBRARIES = ("cudart", "cublas", "cublasLt", "cusparse", "cudnn", "nccl")


@pytest.fixture(scope="module")
def env(request):
    with built(request.param, venv) as install:
        yield install


torch_2_5 = pytest.mark.parametrize("env", ["torch-2.5"], indirect=True)
torch_2_0 = pytest.mark.parametrize("env", ["torch-2.0"], indirect=True)


@torch_2_5
def test_healthy_import_is_unchanged(env):
    assert Setup(env).assert_unchanged(TORCH, *LIBRARIES).stdout == "6.0 90100"


@torch_2_5
def test_older_nvjitlink_on_the_library_path(env, cuda_12_1):
    """The toolkit also has cuDNN 9.1.0, under the full name that the wheel's asks for first."""
    setup = Setup(env, cuda_12_1)
    assert "undefined symbol: __nvJitLinkComplete_12_4" in setup.plain(TORCH).stderr

    audited = setup.audited(TORCH)
    audited.assert_all_from_environment(*LIBRARIES, "nvJitLink", "cudnn_graph")
    assert audited.stdout == "6.0 90100"


@torch_2_5
def test_check_is_clean_when_healthy(env):
    Setup(env).check().assert_clean()


@torch_2_5
def test_check_names_the_older_nvjitlink(env, cuda_12_1):
    Setup(env, cuda_12_1).check().assert_names("toolkit", "nvJitLink")


@torch_2_0
def test_healthy_cuda_11_import_beside_cuda_12_is_unchanged(env, cuda_12_9):
    assert Setup(env, cuda_12_9).assert_unchanged(TORCH, *LIBRARIES).stdout == "6.0 8500"


@torch_2_0
def test_torchvision_shares_the_cuda_11_runtime(env):
    setup = Setup(env)
    assert setup.plain("import torchvision").sources["cudart"] == ["bundle", "env"]

    audited = setup.audited("import torchvision")
    audited.assert_quiet_success()
    assert audited.strays == {"nvjpeg": ["bundle"]}


@torch_2_0
def test_check_finds_only_torchvisions_runtime(env, cuda_12_9):
    checked = Setup(env, cuda_12_9).check()
    assert checked.status == 0
    assert checked.copies == {("cudart", "env"), ("cudart", "bundle")}
