"""Builds from source by pip, uv and other toolchains."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from install.building import PIP, attempt, copy_source, needed, succeed
from install.old_cudart import assert_fixed_by
from support import fetch
from support.scene import BWRAP, can_isolate
from support.standins import put
from support.toolchain import ROOT


def commit(directory):
    git = ["git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    succeed(*git, "init")
    succeed(*git, "add", ".")
    succeed(*git, "commit", "--no-gpg-sign", "-m", "All")


@pytest.fixture(scope="session")
def git_url(once):
    return f"git+file://{once('repository', lambda into: commit(copy_source(into)))}"


@pytest.fixture
def no_libyaml():
    """Starts a command with the system's static libyaml hidden."""
    if not can_isolate():
        pytest.skip("bubblewrap cannot run here")
    return [*BWRAP, "--ro-bind", "/dev/null", succeed("cc", "-print-file-name=libyaml.a").strip()]


@pytest.fixture(scope="session")
def libyaml_release():
    """The file that the wrap names, through apt."""
    fetched = subprocess.run([ROOT / "tests/matrix/fetch", "libyaml"], stdout=subprocess.PIPE)
    if fetched.returncode:
        pytest.skip("cannot fetch libyaml's release")
    return next(Path(fetched.stdout.decode().strip()).glob("*.orig.tar.gz"))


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
    scene, venv, source, no_libyaml
):
    install = [*no_libyaml, *PIP, "--python", venv / "bin/python", "install", source]
    offline = "-Csetup-args=--wrap-mode=nodownload"

    without = attempt(*install, offline, CONDA_PREFIX="")
    assert without.returncode == 1
    assert "conda install -c conda-forge yaml" in without.stdout

    succeed(*install, offline, CONDA_PREFIX=fetch.conda("yaml=0.2.5"))
    assert_fixed_by(scene, venv, venv / "bin/cudaaudit", "run", "--")


def test_with_no_libyaml_a_git_url_installs_through_the_wrap(
    scene, venv, no_libyaml, libyaml_release
):
    """The wrap keeps its hash, and is pointed at a local copy of the release."""
    clone = copy_source(scene.root / "clone")
    wrap = clone / "subprojects/libyaml.wrap"
    wrap.write_text(re.sub(r"(?m)(?<=url = ).*$", libyaml_release.as_uri(), wrap.read_text()))
    commit(clone)

    install = [*PIP, "--python", venv / "bin/python", "install", f"git+file://{clone}"]
    succeed(*no_libyaml, *install, CONDA_PREFIX="")

    assert needed(venv / "lib/cudaaudit.so") == []
    scene.policy("prefer: [env]")
    assert_fixed_by(scene, venv, venv / "bin/cudaaudit", "run", "--")


def test_the_sdist_carries_its_libraries(scene, venv, no_libyaml, libyaml_release):
    clone = copy_source(scene.root / "clone")
    commit(clone)
    put(libyaml_release, clone / "subprojects/packagecache" / libyaml_release.name)
    succeed("uv", "build", "--sdist", "-o", scene.root / "dist", clone)
    (sdist,) = (scene.root / "dist").glob("*.tar.gz")

    install = [*PIP, "--python", venv / "bin/python", "install", sdist]
    succeed(*no_libyaml, *install, "-Csetup-args=--wrap-mode=nodownload", CONDA_PREFIX="")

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
