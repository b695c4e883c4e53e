"""The wheel in a root whose only C library is glibc 2.28, as conda-forge has it from Red Hat."""

import functools
import platform
import shutil

import pytest
from install import old_cudart
from install.slow.roots import run_inside
from support.scene import can_isolate


def test_the_wheel_installs_and_fixes_the_old_cudart_on_glibc_2_28(scene, wheel, conda_environment):
    if platform.machine() != "x86_64" or not can_isolate():
        pytest.skip("needs x86-64 and a working bubblewrap")
    prefix = conda_environment("python=3.12", "pip", "sysroot_linux-64=2.28")
    old_cudart.add_framework(prefix)
    shutil.copy(wheel, prefix)
    root = scene.directory("root").path
    options = [
        *("--ro-bind", prefix / "x86_64-conda-linux-gnu/sysroot/lib64", "/lib64"),
        *("--ro-bind", old_cudart.old_directory(), "/old"),
        *("--bind", prefix, prefix),
    ]
    variables = {"PATH": prefix / "bin", "LD_LIBRARY_PATH": "/old"}
    run = functools.partial(run_inside, root, options=options, variables=variables, writable=True)

    glibc = run("python", "-c", "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))")
    assert glibc.stdout == "glibc 2.28\n", glibc
    installed = run("python", "-m", "pip", "install", "--no-index", prefix / wheel.name)
    assert installed.status == 0, installed
    old_cudart.assert_broken(run("python", "-c", old_cudart.IMPORT))
    old_cudart.assert_fixed(run("cudaaudit", "run", "--", "python", "-c", old_cudart.IMPORT))
