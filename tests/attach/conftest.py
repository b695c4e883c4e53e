import pytest
from attach import kit


@pytest.fixture
def installed(scene):
    return kit.venv(scene)


@pytest.fixture
def enabled(installed):
    return installed.enable()
