import fcntl
import os
import shutil

import pytest
from install.building import copy_source, new_venv, succeed

# tests/install/slow/run runs these.
collect_ignore = ["slow"]


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """once(name, fill) returns a directory that `fill` has filled, one time for all workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def once(name, fill):
        directory = shared / name
        with open(shared / f"{name}.lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not lock.seek(0, os.SEEK_END):
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                fill(directory)
                lock.write("filled")
        return directory

    return once


@pytest.fixture(scope="session")
def source(once):
    """With cJSON unpacked, so that builds which run at once do not each download it."""
    download = ["meson", "subprojects", "download", "cjson"]
    return once("source", lambda into: succeed(*download, cwd=copy_source(into)))


@pytest.fixture(scope="session")
def wheel(packages):
    (file,) = packages.glob("*.whl")
    return file


@pytest.fixture(scope="session")
def packages(once, source):
    if not shutil.which("scdoc"):
        pytest.skip("scdoc is not installed")
    return once("packages", lambda into: succeed(source / "packaging/build", into))


@pytest.fixture
def deb(packages):
    if not shutil.which("dpkg"):
        pytest.skip("dpkg is not installed")
    (file,) = packages.glob("*.deb")
    return file


@pytest.fixture
def venv(scene):
    """A real one, with nothing in it."""
    new_venv(scene.root / "venv")
    return scene.root / "venv"
