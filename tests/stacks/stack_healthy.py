"""Packages that work as they are installed, and in which `check` must find nothing."""

import pytest

from .builds import built, venv
from .setups import Setup

IMPORTS = {
    "bitsandbytes": "import bitsandbytes",
    "cudf": "import libcudf; libcudf.load_library()",
    "faiss": "import faiss; faiss.StandardGpuResources",
    "numba-cuda": "import numba.cuda",
    "tensorflow": "import tensorflow",
    "triton": "import triton",
    "warp": "import warp",
    "xgboost": "import xgboost",
}


@pytest.fixture(scope="module", params=IMPORTS)
def env(request):
    with built(request.param, venv) as install:
        yield install


def test_import_is_unchanged(env):
    Setup(env).assert_unchanged(IMPORTS[env.name])


@pytest.mark.parametrize("options", [(), ("--gpu", "sm_80", "--driver", "580")])
def test_check_has_no_finding(env, options):
    checked = Setup(env).check(*options)
    checked.assert_clean()
    assert checked.notes == []


def test_check_has_no_finding_beside_a_newer_toolkit(env, cuda_13_0):
    Setup(env, cuda_13_0, cached=True).check().assert_clean()


def test_old_toolkit_on_the_path_is_for_the_module_to_fix(env, cuda_12_1):
    setup = Setup(env, cuda_12_1)
    assert setup.check().status == 0
    audited = setup.audited(IMPORTS[env.name])
    audited.assert_quiet_success()
    assert not any("toolkit" in found for found in audited.sources.values())
