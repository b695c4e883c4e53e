"""Builds the product as a user would, from a copy of the source outside the checkout."""

import os
import shutil
import subprocess
import sys

from support.toolchain import ROOT

PIP = [sys.executable, "-m", "pip"]
DOWNLOADED = ("packagecache", "libyaml-", "cJSON-")


def attempt(*command, cwd=None, **variables):
    """Runs a tool with this machine's settings. `stdout` has both of its streams."""
    return subprocess.run(
        [os.fspath(word) for word in command],
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in variables.items()}},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def succeed(*command, **details):
    result = attempt(*command, **details)
    assert result.returncode == 0, result.stdout
    return result.stdout


def copy_source(target):
    def leftovers(directory, names):
        at_top = directory == str(ROOT)
        made = (".", "build", "dist") if at_top else ("__pycache__", *DOWNLOADED)
        return [name for name in names if name.startswith(made) and name != ".gitignore"]

    shutil.copytree(str(ROOT), target, ignore=leftovers, dirs_exist_ok=True)
    return target


def new_venv(path):
    """Returns its Python."""
    succeed(sys.executable, "-m", "venv", "--without-pip", path)
    return path / "bin/python"


def needed(file):
    lines = succeed("objdump", "-p", file).splitlines()
    return [line.split()[1] for line in lines if line.strip().startswith("NEEDED")]
