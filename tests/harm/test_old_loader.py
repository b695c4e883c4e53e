"""Loaders with the audit interface of glibc before 2.35. tests/matrix/run supplies one."""

import pytest
from harm import kit

CUDART = "libcudart.so.12"


@pytest.fixture(autouse=True)
def old_loader(scene):
    if not kit.loader_is_old():
        pytest.skip("needs an old glibc; tests/matrix/run has one")
    scene.variables.pop("LD_BIND_NOW", None)


def test_module_steps_aside_without_a_warning(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    system = scene.on_library_path().add(CUDART, "12.4.127")

    lazy = scene.audited(venv.python, f"open {CUDART}")
    eager = scene.audited(venv.python, f"open {CUDART}", LD_BIND_NOW=1)

    assert (lazy.loaded("cudart"), kit.cures(lazy), lazy.stderr) == ([system], ["aside"], "")
    assert (eager.loaded("cudart"), kit.cures(eager)) == ([wheel], [])


def test_dlmopen_works(scene):
    extension = scene.extension("ext.so")

    bare, empty, audited = kit.three_ways(scene, scene.program(), f"isolated {extension}")

    assert empty.status != 0
    assert (audited.status, audited.steps) == (0, bare.steps)
