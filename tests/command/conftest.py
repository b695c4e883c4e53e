import pytest
from command.checking import CUDART, TO_WHEEL, install
from support.standins import since


@pytest.fixture
def venv(scene):
    """With cudart 12.8, and a framework that needs 12.5."""
    venv = scene.venv()
    venv.cudart = venv.site.add(CUDART, "12.8.90")
    venv.torch = install(venv, "libc10.so", {CUDART: [since(CUDART, 5)]}, runpath=TO_WHEEL)
    return venv
