"""With no PATH, `check` means the project's environment, however real uv and pixi start it."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from install.building import PIP, copy_source, succeed
from support import fetch, standins
from support.toolchain import COMMAND

NO_ENVIRONMENT = {"VIRTUAL_ENV", "CONDA_PREFIX", "LD_AUDIT"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    succeed(*PIP, "wheel", copy_source(directory / "source"), "-w", directory)
    return next(directory.glob("*.whl"))


def assert_judges(project, prefix, *command):
    """Breaks the environment, and runs the command from a directory within the project."""
    site = next(prefix.glob("lib/python3.??/site-packages"))
    standins.extension(site / "attn/ext.so", ["libcudart.so.10.2"])
    (project / "src").mkdir(exist_ok=True)
    variables = {name: value for name, value in os.environ.items() if name not in NO_ENVIRONMENT}

    done = subprocess.run(
        [*command, "check", "--json"], cwd=project / "src", env=variables, capture_output=True
    )

    assert done.returncode == 1, done
    report = json.loads(done.stdout)
    assert (report["target"], report["findings"][0]["kind"]) == (str(prefix), "missing")


@pytest.mark.parametrize("start", ["", "uvx --from", "uv run --with"])
def test_uv_project(tmp_path, wheel, start):
    succeed("uv", "init", "--bare", "--name", "app", "--python", sys.executable, tmp_path)
    succeed("uv", "sync", "--python", sys.executable, cwd=tmp_path)
    command = [*start.split(), wheel, "cudaaudit"] if start else [COMMAND]

    assert_judges(tmp_path, tmp_path / ".venv", *command)


def test_pixi_project(tmp_path, wheel):
    pixi = fetch.conda("pixi", "openssl") / "bin/pixi"
    succeed(pixi, "init", "--channel", "conda-forge", tmp_path)
    succeed(pixi, "add", "python=3.12", cwd=tmp_path)

    for command in [COMMAND], [pixi, "run", COMMAND], ["uvx", "--from", wheel, "cudaaudit"]:
        assert_judges(tmp_path, tmp_path / ".pixi/envs/default", *command)


def test_pyenvs_own_shim(tmp_path):
    pyenv = shutil.which("pyenv") or os.path.expanduser("~/.pyenv/bin/pyenv")
    if not os.path.exists(pyenv):
        pytest.skip("pyenv is not installed; tests/diagnosis has a stand-in for its shim")
    root = tmp_path / "pyenv"
    succeed(sys.executable, "-m", "venv", "--without-pip", root / "versions/work")
    succeed(pyenv, "rehash", PYENV_ROOT=root)
    (tmp_path / ".python-version").write_text("work\n")
    command = ["env", "-u", "PYENV_VERSION", f"PATH={root}/shims:/usr/bin", COMMAND]

    assert_judges(tmp_path, root / "versions/work", *command)
