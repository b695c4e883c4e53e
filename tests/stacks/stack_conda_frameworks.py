"""conda-forge's PyTorch, PyCUDA and llama.cpp for CUDA 12.9, in one healthy environment."""

import json
from pathlib import Path

import pytest
from readers.asking import suppliers
from support import fetch

from .builds import built, conda
from .setups import Setup


@pytest.fixture(scope="module")
def env():
    with built("conda-frameworks", conda) as install:
        yield install


def test_torch_is_unchanged(env):
    run = Setup(env).assert_unchanged("import torch; print(torch.version.cuda)", "cudart", "cublas")
    assert run.stdout == "12.9"


@pytest.mark.parametrize("options", [(), ("--gpu", "sm_90", "--driver", "575")])
def test_check_has_no_finding(env, options):
    Setup(env).check(*options).assert_clean()


def test_check_has_no_finding_beside_another_majors_toolkit(env, cuda_13_0):
    Setup(env, cuda_13_0, cached=True).check().assert_clean()


def test_check_fails_an_old_driver_and_an_old_card(env):
    assert "pytorch 2.10.0 needs CUDA 12" in Setup(env).check("--driver", "470").only["message"]
    kinds = {finding["kind"] for finding in Setup(env).check("--gpu", "sm_35").findings}
    assert kinds == {"no_gpu_code"}


def test_llama_cpp_has_only_ptx_for_an_h100(env):
    finding = Setup(env).check("--gpu", "sm_90", "--driver", "570").only
    assert (finding["kind"], finding["package"]) == ("ptx_too_new", "llama.cpp")


def test_packages_that_hints_name_bring_their_libraries(env):
    def files_of(name):
        root = fetch.conda("cudnn=9.10.2.21") if name == "cudnn" else env.root
        record = json.loads(next(root.glob(f"conda-meta/{name}-[0-9]*.json")).read_text())
        parts = [files_of(f"lib{name}") for part in record["depends"] if f"lib{name}" in part]
        return {Path(file).name for file in record["files"]}.union(*parts)

    named = suppliers("conda", 12)
    del named["cudnn==8.*"]  # An environment has one cuDNN.
    for package, sonames in named.items():
        assert sonames & files_of(package.partition("=")[0]), package
    assert len(named) > 10
