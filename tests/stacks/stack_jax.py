"""JAX's CUDA 12 plug-in, beside a CUDA 12.1 toolkit.

The plug-in checks the version of each library before it asks for a device, so all of them load
with no driver.
"""

import pytest

from .builds import built, venv
from .setups import Setup

JAX = """\
import jax
print(jax.numpy.ones((2, 3), device=jax.devices("cpu")[0]).sum())
"""
LIBRARIES = ("cudart", "cublas", "cudnn_graph", "cufft", "cusparse", "cusolver", "nvJitLink")


@pytest.fixture(scope="module")
def env():
    with built("jax", venv) as install:
        yield install


def test_healthy_start_is_unchanged(env):
    assert Setup(env).assert_unchanged(JAX, *LIBRARIES).stdout == "6.0"


def test_older_nvjitlink_on_the_library_path(env, cuda_12_1):
    setup = Setup(env, cuda_12_1)
    plain = setup.plain(JAX)
    assert "Unable to load cuSPARSE" in plain.stderr
    assert "cusparse" not in plain.sources

    audited = setup.audited(JAX)
    audited.assert_all_from_environment(*LIBRARIES)
    assert "Unable to load" not in audited.stderr
    assert audited.stdout == "6.0"


def test_check_is_clean_when_healthy(env):
    Setup(env).check().assert_clean()


def test_check_names_the_older_nvjitlink(env, cuda_12_1):
    Setup(env, cuda_12_1).check().assert_names("toolkit", "nvJitLink")
