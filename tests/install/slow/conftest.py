import os
import shutil

import pytest
from install import old_cudart
from install.building import succeed
from support.scene import can_isolate
from support.toolchain import CACHE


@pytest.fixture
def conda_environment(scene):
    """Creates the scene's conda environment, with dependencies."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")

    def create(*specs):
        prefix = scene.root / "conda"
        command = ["micromamba", "create", "-qy", "--override-channels", "-cconda-forge"]
        succeed(*command, "--root-prefix", CACHE / "conda/root", "-p", prefix, *specs)
        return prefix

    yield create
    shutil.rmtree(scene.root / "conda", ignore_errors=True)


@pytest.fixture(scope="session")
def debian():
    """A minimal Debian 12 root with Python, from this machine's mirror. Copy it to change it."""
    if os.geteuid() != 0 or not can_isolate() or not shutil.which("debootstrap"):
        pytest.skip("needs root, debootstrap and a working bubblewrap")
    root, unfinished = CACHE / "debian", CACHE / "debian.unfinished"
    if not root.exists():
        targets = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
        mirrors = succeed(*targets).split()
        if not mirrors:
            pytest.skip("apt knows no Debian mirror")
        shutil.rmtree(unfinished, ignore_errors=True)
        # Its mounts go with the namespace, even if it is interrupted.
        debootstrap = ["unshare", "--mount", "debootstrap", "--variant=minbase"]
        succeed(*debootstrap, "--include=python3", "bookworm", unfinished, mirrors[0])
        succeed("chroot", unfinished, "apt-get", "clean")
        unfinished.rename(root)
    return root


@pytest.fixture(scope="session")
def broken_debian(once, debian):
    """The same, with the failing environment in /opt/venv and the old cudart in /opt/old."""

    def fill(into):
        succeed("cp", "-a", f"{debian}/.", into)
        succeed("chroot", into, "/usr/bin/python3", "-m", "venv", "--without-pip", "/opt/venv")
        old_cudart.add_framework(into / "opt/venv")
        shutil.copytree(old_cudart.old_directory(), into / "opt/old")

    return once("broken-debian", fill)
