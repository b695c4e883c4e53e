"""Builds each released commit, out of this repository's own history."""

import subprocess
from types import SimpleNamespace

import pytest
from support import fetch
from support.toolchain import CACHE, ROOT

RELEASES = ["25285d6", "e8f3b91"]


@pytest.fixture(scope="session", params=RELEASES)
def released(request):
    return built(request.param)


@pytest.fixture(scope="session", params=RELEASES[1:])
def recent(request):
    """A release that has `fix`, `status`, the Python package and hooks of format 2."""
    return built(request.param)


def built(commit):
    if subprocess.run(["git", "cat-file", "-e", commit], cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this copy of the source lacks the history that holds {commit}")
    source = CACHE / "released" / commit

    def build():
        source.mkdir()
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-xC", source], input=archive, check=True)
        for command in ["meson", "setup", "build", "-Dbuildtype=plain"], ["ninja", "-Cbuild"]:
            subprocess.run(command, cwd=source, check=True, stdout=subprocess.DEVNULL)

    fetch.once(source, build)
    return SimpleNamespace(
        source=source, command=source / "build/cudaaudit", module=source / "build/cudaaudit.so"
    )
