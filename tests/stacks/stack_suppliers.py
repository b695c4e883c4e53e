"""Each wheel that a hint can name is installed as the hint words it, and must ship the library."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from readers.asking import suppliers

from .builds import PINS, conda

# Parts that only some releases of their family have. A hint names the family's wheel for these too.
NOT_IN_EVERY_RELEASE = "libcudnn_", "libnvrtc-builtins", "libnvrtc.alt", "libcutensorMp"

WHEELS = {
    wheel: names for major in (11, 12, 13) for wheel, names in suppliers("pip", major).items()
}


@pytest.mark.parametrize("wheel", WHEELS)
def test_wheel_ships_its_sonames(wheel):
    with tempfile.TemporaryDirectory() as target:
        install = ["uv", "pip", "install", "-q", "--no-cache", "--no-deps", "--only-binary=:all:"]
        subprocess.run(
            [*install, "--python", sys.executable, "--target", target, wheel], check=True
        )
        shipped = {file.name for file in Path(target).rglob("*.so*")}

    wanted = {name for name in WHEELS[wheel] if not name.startswith(NOT_IN_EVERY_RELEASE)}
    # A wheel's file may be named for more than its soname.
    assert wanted and all(any(file.startswith(name) for file in shipped) for name in wanted), (
        shipped
    )


def test_condas_packages_for_cuda_11():
    """stack_conda_frameworks has those for CUDA 12."""
    with tempfile.TemporaryDirectory() as scratch:
        conda(Path(scratch) / "env", PINS / "conda-11.8.txt")
        shipped = {file.name for file in Path(scratch).glob("env/lib/*.so*")}

    named = suppliers("conda", 11)
    wanted = named["cudatoolkit"] | named["cudnn==8.*"]
    assert {name for name in wanted if not name.startswith(NOT_IN_EVERY_RELEASE)} <= shipped
