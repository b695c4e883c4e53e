import pytest


@pytest.fixture
def venv(scene):
    return scene.venv()
