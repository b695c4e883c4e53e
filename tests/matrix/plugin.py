"""Loaded into pytest by tests/matrix/run: what a test must allow for on an old glibc."""

import pytest
from harm.kit import loader_is_old

USE_DLMOPEN = ["test_each_namespace_has_its_own_runtime"]


@pytest.fixture(autouse=True)
def keep_the_module_in_place(request, scene):
    if loader_is_old():
        if request.function.__name__ in USE_DLMOPEN:
            pytest.skip("on this glibc dlmopen crashes under any auditor")
        scene.variables["LD_BIND_NOW"] = "1"
