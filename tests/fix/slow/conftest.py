import pytest
from fix.slow.places import Place


@pytest.fixture
def place(tmp_path):
    (tmp_path / "place").mkdir()
    place = Place(tmp_path / "place")
    yield place
    place.remove()
