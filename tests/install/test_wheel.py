import json
import platform
import subprocess
import sys
import zipfile
from pathlib import PurePath

import pytest
from install.building import PIP, needed, succeed
from install.old_cudart import (
    IMPORT,
    add_framework,
    assert_broken,
    assert_fixed,
    assert_fixed_by,
    old_directory,
)
from support.toolchain import tool


def pip(venv, *arguments, **variables):
    succeed(*PIP, "--python", venv / "bin/python", *arguments, **variables)


def files_under(directory):
    return {path for path in directory.rglob("*") if path.is_file()}


def test_the_wheel_suits_every_python_3_and_holds_the_whole_package(wheel, source):
    package = {file.name for file in (source / "python/cudaaudit").glob("*.*")}
    paths = [PurePath(name) for name in zipfile.ZipFile(wheel).namelist()]

    assert wheel.name.endswith(f"-py3-none-manylinux_2_28_{platform.machine()}.whl")
    assert {path.name for path in paths if path.parent.name == "cudaaudit"} == package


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
    assert needed(venv / "bin/cudaaudit") == ["libdl.so.2", "libc.so.6"]


def test_installed_for_the_user_it_fixes_the_old_cudart(scene, venv, wheel):
    local = scene.root / "home/.local"
    base = (venv / "bin/python").resolve()
    install = ["--python", base, "install", "--user", "--ignore-installed", wheel]
    succeed(*PIP, *install, PYTHONUSERBASE=local, PIP_BREAK_SYSTEM_PACKAGES=1)
    assert_fixed_by(scene, venv, local / "bin/cudaaudit", "run", "--")


def test_enabled_it_fixes_the_old_cudart_and_after_an_uninstall_is_silent(scene, venv, wheel):
    pip(venv, "install", wheel)
    succeed(venv / "bin/python", "-m", "cudaaudit", "enable", venv)
    add_framework(venv)
    scene.library_path(old_directory())
    assert_fixed(scene.execute(venv / "bin/python", "-c", IMPORT))

    pip(venv, "uninstall", "-y", "cudaaudit")

    run = scene.execute(venv / "bin/python", "-c", "pass")
    assert (run.status, run.stdout, run.stderr) == (0, "", "")
    assert_broken(scene.execute(venv / "bin/python", "-c", IMPORT))


@pytest.mark.parametrize("start", ["tool run --from", "run --no-project --with"])
def test_enabled_from_uvs_cache_it_outlives_the_cache(scene, venv, wheel, start):
    add_framework(venv)
    scene.library_path(old_directory())
    scene.variables.update(UV_PYTHON=sys.executable, UV_OFFLINE=1)
    assert scene.execute(tool("uv"), *start.split(), wheel, "cudaaudit", "enable", venv).status == 0

    assert scene.execute(tool("uv"), "cache", "clean").status == 0

    assert not list(scene.root.glob("home/**/cudaaudit.so"))
    assert_fixed(scene.execute(venv / "bin/python", "-c", IMPORT))
    script = f'. {venv}/bin/activate && test -r "$LD_AUDIT" && python -c "$0"'
    assert_fixed(scene.execute("/bin/bash", "-c", script, IMPORT))


def test_enabled_by_a_uv_tool_it_uses_the_tools_module(scene, venv, wheel):
    install = "tool", "install", "--offline", "--python", sys.executable, wheel
    assert scene.execute(tool("uv"), *install).status == 0

    assert scene.execute(scene.root / "home/.local/bin/cudaaudit", "enable", venv).status == 0

    status = json.loads(scene.command("status", "--json", venv).stdout)
    assert status["on"] and status["python"]["module"].endswith("tools/cudaaudit/lib/cudaaudit.so")


def test_its_package_attaches(scene, venv, wheel):
    pip(venv, "install", wheel)
    add_framework(venv)
    scene.library_path(old_directory())
    code = f"import cudaaudit; cudaaudit.attach(){IMPORT}"
    assert_fixed(scene.execute(venv / "bin/python", "-c", code))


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
