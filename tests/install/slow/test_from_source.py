"""Builds from source by pip, uv and other toolchains."""

import shutil

import pytest
from install.building import PIP, attempt, copy_source, needed, succeed
from install.old_cudart import assert_fixed_by
from support import fetch
from support.scene import BWRAP, can_isolate


@pytest.fixture(scope="session")
def git_url(once):
    def fill(into):
        copy_source(into)
        git = ["git", "-C", into, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        succeed(*git, "init")
        succeed(*git, "add", ".")
        succeed(*git, "commit", "--no-gpg-sign", "-m", "All")

    return f"git+file://{once('repository', fill)}"


def test_pip_installs_from_a_git_url(scene, venv, git_url):
    succeed(*PIP, "--python", venv / "bin/python", "install", "--no-cache-dir", git_url)
    assert_fixed_by(scene, venv, venv / "bin/cudaaudit", "run", "--")


def test_uv_installs_from_a_git_url(scene, venv, git_url):
    succeed("uv", "pip", "install", "--no-cache", "--python", venv / "bin/python", git_url)
    assert_fixed_by(scene, venv, venv / "bin/cudaaudit", "run", "--")


def test_pip_builds_in_a_conda_environment_with_its_compiler_and_libyaml(
    scene, source, conda_environment
):
    prefix = conda_environment("python=3.12", "pip", "c-compiler", "yaml")
    log = succeed("micromamba", "run", "-p", prefix, "pip", "install", "-v", source)
    assert "conda" in next(line for line in log.splitlines() if "C compiler for the host" in line)
    assert needed(prefix / "lib/cudaaudit.so") == []
    assert_fixed_by(scene, prefix, prefix / "bin/cudaaudit", "run", "--")


def test_without_the_systems_libyaml_that_of_the_active_conda_environment_serves(
    scene, venv, source
):
    if not can_isolate():
        pytest.skip("bubblewrap cannot run here")
    archive = succeed("cc", "-print-file-name=libyaml.a").strip()
    hidden = [*BWRAP, "--ro-bind", "/dev/null", archive]
    install = [*hidden, *PIP, "--python", venv / "bin/python", "install", source]

    without = attempt(*install, CONDA_PREFIX="")
    assert without.returncode == 1
    assert "conda install -c conda-forge yaml" in without.stdout

    succeed(*install, CONDA_PREFIX=fetch.conda("yaml=0.2.5"))
    assert_fixed_by(scene, venv, venv / "bin/cudaaudit", "run", "--")


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("clang", "-O2 -fstack-protector-strong -D_FORTIFY_SOURCE=2"),
        ("clang", "-O3 -flto"),
        ("gcc", "-O3 -flto=auto -ffat-lto-objects -ftrivial-auto-var-init=zero"),
        ("gcc", "-Os -fstack-protector-all"),
        ("gcc", "-O0"),
    ],
)
def test_the_module_needs_no_library_whatever_the_flags(scene, venv, source, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    build = scene.root / "build"
    options = ["--buildtype=plain", "-Dportable=true"]
    succeed("meson", "setup", *options, build, source, CC=compiler, CFLAGS=flags, LDFLAGS=flags)
    succeed("ninja", "-C", build)
    assert needed(build / "cudaaudit.so") == []
    assert_fixed_by(scene, venv, build / "cudaaudit", "run", "--")
