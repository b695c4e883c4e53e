"""The .deb, installed by dpkg in a Debian root."""

import functools
import shutil

from install.building import succeed
from install.old_cudart import IMPORT, assert_broken, assert_fixed
from install.slow.roots import run_inside


def test_the_deb_installs_fixes_the_old_cudart_and_is_removed(broken_debian, deb, tmp_path):
    root = tmp_path / "root"
    succeed("cp", "-a", broken_debian, root)
    shutil.copy(deb, root / "opt")
    run = functools.partial(run_inside, root, writable=True)
    program = ["env", "LD_LIBRARY_PATH=/opt/old", "/opt/venv/bin/python", "-c", IMPORT]

    installed = run("dpkg", "--install", f"/opt/{deb.name}")
    assert (installed.status, installed.stderr) == (0, "")
    assert run("dpkg", "--verify", "cudaaudit").stdout == ""
    assert "/cudaaudit.so" in run("ldconfig", "-p").stdout
    assert_broken(run(*program))
    assert_fixed(run(*program, variables={"LD_AUDIT": "cudaaudit.so"}))
    assert_fixed(run("cudaaudit", "run", "--", *program))

    assert run("dpkg", "--purge", "cudaaudit").status == 0
    assert list((root / "usr").rglob("*cudaaudit*")) == []
    assert "cudaaudit" not in run("ldconfig", "-p").stdout
    shutil.rmtree(root)
