"""Loaded into pytest by tests/matrix/run: what tests must allow for on some of its targets."""

import pytest
from harm.kit import loader_is_old
from support.toolchain import LAUNCHER

USE_DLMOPEN = ["test_each_namespace_has_its_own_runtime"]
MEASURE_MEMORY = ["test_memory_does_not_grow_over_100000_cycles"]
USE_A_SECOND_USER = ["test_found_policy_must_be_the_users[another user owns]"]


@pytest.fixture(autouse=True)
def allow_for_the_target(request, scene):
    if LAUNCHER and request.node.name in USE_A_SECOND_USER:
        pytest.skip("the emulator's user namespace has only one user")
    if loader_is_old():
        if request.node.name in USE_DLMOPEN:
            pytest.skip("on this glibc dlmopen crashes under any auditor")
        if request.node.name in MEASURE_MEMORY:
            pytest.skip("this glibc leaks about 48 bytes for each dlopen under any auditor")
        # Otherwise the module would step aside, and there would be no policy to test.
        scene.variables["LD_BIND_NOW"] = "1"
