"""The toolkits that play the system's CUDA, so that no stack depends on the machine's own."""

import pytest

from .builds import built, toolkit

pytest.register_assert_rewrite("stacks.setups")


@pytest.fixture(scope="session")
def cuda_12_1():
    with built("cuda-12.1", toolkit) as install:
        yield install


@pytest.fixture(scope="session")
def cuda_12_9():
    with built("cuda-12.9", toolkit) as install:
        yield install


@pytest.fixture(scope="session")
def cuda_13_0():
    with built("cuda-13.0", toolkit) as install:
        yield install
