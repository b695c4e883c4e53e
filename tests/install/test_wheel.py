import json
import platform
import subprocess
import sys
import zipfile

from install.building import PIP, needed, succeed
from install.old_cudart import assert_fixed_by


def pip(venv, *arguments, **variables):
    succeed(*PIP, "--python", venv / "bin/python", *arguments, **variables)


def files_under(directory):
    return {path for path in directory.rglob("*") if path.is_file()}


def test_the_wheel_suits_every_python_3_and_holds_no_python(wheel):
    assert wheel.name.endswith(f"-py3-none-linux_{platform.machine()}.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if ".py" in name]


def test_the_wheel_needs_no_glibc_after_2_28(wheel):
    command = [sys.executable, "-m", "auditwheel", "show", "--json", wheel]
    report = json.loads(subprocess.check_output(command))
    kind, major, minor, _ = report["overall_tag"].split("_", 3)
    assert kind == "manylinux"
    assert (int(major), int(minor)) <= (2, 28)


def test_installed_in_a_venv_it_fixes_the_old_cudart(scene, venv, wheel):
    pip(venv, "install", wheel)
    assert_fixed_by(scene, venv, venv / "bin/cudaaudit", "run", "--")
    assert needed(venv / "lib/cudaaudit.so") == []
    assert needed(venv / "bin/cudaaudit") == ["libc.so.6"]


def test_installed_for_the_user_it_fixes_the_old_cudart(scene, venv, wheel):
    local = scene.root / "home/.local"
    base = (venv / "bin/python").resolve()
    install = ["--python", base, "install", "--user", "--ignore-installed", wheel]
    succeed(*PIP, *install, PYTHONUSERBASE=local, PIP_BREAK_SYSTEM_PACKAGES=1)
    assert_fixed_by(scene, venv, local / "bin/cudaaudit", "run", "--")


def test_a_link_to_the_command_finds_the_module(scene, venv, wheel):
    """pipx and `uv tool` put such a link on PATH."""
    pip(venv, "install", wheel)
    link = scene.root / "cudaaudit"
    link.symlink_to(venv / "bin/cudaaudit")
    run = scene.execute(link, "run", "printenv", "LD_AUDIT")
    assert run.stdout == f"{venv}/lib/cudaaudit.so\n"


def test_uninstalling_leaves_no_file(venv, wheel):
    before = files_under(venv)
    pip(venv, "install", wheel)
    assert venv / "lib/cudaaudit.so" in files_under(venv)
    pip(venv, "uninstall", "-y", "cudaaudit")
    assert files_under(venv) == before
