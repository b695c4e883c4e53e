import pytest

pytest.register_assert_rewrite("fix.workshop")

from fix.workshop import MANAGERS, OLD, ONLY_IN_NEW, RUNTIME, Workshop  # noqa: E402


@pytest.fixture(params=MANAGERS)
def shop(scene, request):
    return Workshop(scene, request.param)


@pytest.fixture
def outdated(shop):
    """`trainer` needs a newer cudart than was installed with it, and its metadata does not say."""
    shop.publish("trainer", requires=[RUNTIME], symbol=ONLY_IN_NEW)
    (new,) = shop.wheels.glob("*-12.9.*")
    hidden = new.rename(shop.scene.root / new.name)
    shop.install("trainer")
    hidden.rename(new)
    assert shop.versions()[RUNTIME] == OLD and not shop.imports("trainer")
    return shop
