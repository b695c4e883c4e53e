"""Real environments, made by real installers from a directory of wheels.

The wheels are NVIDIA's cudart at two versions, and small ones of our own that use it.
"""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pip
import pytest
from support import fetch, standins
from support.toolchain import compile_library

RUNTIME = "nvidia-cuda-runtime-cu12"
OLD, NEW = "12.4.127", "12.9.79"
CUDART = "nvidia/cuda_runtime/lib/libcudart.so.12"
IN_OLD, ONLY_IN_NEW = "cudaRuntimeGetVersion", "cudaLibraryLoadData"
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
TRAP = (Path(__file__).parent / "trap.c").read_text()
WHEEL = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
MANAGERS = ["pip", "uv", "uv-project"]


def write_wheel(directory, name, version, files=None, requires=(), tag="py3-none-any"):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    files = {
        **(files or {}),
        f"{stem}.dist-info/METADATA": metadata.encode(),
        f"{stem}.dist-info/WHEEL": f"{WHEEL}Tag: {tag}\n".encode(),
    }
    path = directory / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        record = f"{stem}.dist-info/RECORD,,\n"
        for member, data in files.items():
            archive.writestr(member, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            field = f'"{member}"' if "," in member else member
            record += f"{field},sha256={digest},{len(data)}\n"
        archive.writestr(f"{stem}.dist-info/RECORD", record)
    return path


def contents_of(directory):
    def content(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.is_file() and hashlib.sha256(path.read_bytes()).digest()

    return {
        str(path.relative_to(directory)): (path.lstat().st_mode, content(path))
        for path in directory.rglob("*")
        if "__pycache__" not in path.parts and path.name != ".lock"
    }


class Workshop:
    def __init__(self, scene, manager, name="project"):
        if not UV:
            pytest.skip("uv is not installed")
        self.scene = scene
        self.manager = manager
        self.wheels = scene.root / "wheels"
        self.project = scene.cwd = scene.root / name
        self.venv = self.project / ".venv"
        self.python = self.venv / "bin/python"
        self.tools = scene.root / "tools"
        for directory in self.wheels, self.project, self.tools, scene.root / "home/.config/uv":
            directory.mkdir(parents=True)
        for version in OLD, NEW:
            shutil.copy(fetch.wheel_file(RUNTIME, version), self.wheels)
        (self.tools / "uv").symlink_to(UV)
        (self.tools / "pip").symlink_to(Path(pip.__file__).parent)
        settings = f"no-index = true\noffline = true\nfind-links = ['{self.wheels}']\n"
        (scene.root / "home/.config/uv/uv.toml").write_text(settings + "link-mode = 'hardlink'\n")
        scene.variables.update(
            PATH=f"{self.tools}:/usr/bin:/bin",
            TMPDIR=str(scene.root),
            PIP_NO_INDEX="1",
            PIP_FIND_LINKS=str(self.wheels),
            PIP_DISABLE_PIP_VERSION_CHECK="1",
            PIP_ROOT_USER_ACTION="ignore",
        )
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.venv], check=True)
        (self.site,) = self.venv.glob("lib/python3*/site-packages")
        if manager == "pip":
            # Borrowing pip saves the seconds that it takes to install.
            (self.site / "pip.pth").write_text(f"{self.tools}\n")
            (self.venv / "bin/pip").touch()
        if manager == "uv-project":
            self.write_manifest(self.project, "project")

    def write_manifest(self, directory, name, more=""):
        directory.mkdir(exist_ok=True, parents=True)
        (directory / "pyproject.toml").write_text(
            f'# A comment.\n[project]\nname = "{name}"\nversion = "1"\n'
            f'requires-python = "=={sys.version_info[0]}.{sys.version_info[1]}.*"\n{more}'
        )

    def publish(self, name, version="1.0", requires=(), symbol=IN_OLD, needs=None, runpath=None):
        """A wheel whose import loads an extension, which by default needs a symbol of cudart's."""
        extension = standins.extension(
            self.scene.root / "built.so",
            {"libcudart.so.12": [symbol]} if needs is None else needs,
            runpath=runpath or f"$ORIGIN/../{Path(CUDART).parent}",
        )
        module = name.partition("-")[0]
        files = {
            f"{module}/__init__.py": b"import ctypes\nctypes.CDLL(__path__[0] + '/ext.so')\n",
            f"{module}/ext.so": extension.read_bytes(),
        }
        extension.unlink()
        return write_wheel(self.wheels, name, version, files, requires)

    def uv(self, *arguments):
        run = self.scene.execute(UV, *arguments)
        assert run.status == 0, run
        return run

    def install(self, *requirements):
        """As this environment's user would."""
        if self.manager == "uv-project":
            self.uv("add", *requirements)
        else:
            self.uv("pip", "install", *requirements)

    def force(self, *requirements):
        """Past every pin and lock."""
        self.uv("pip", "install", "--no-deps", *requirements)

    def fix(self, *arguments, **variables):
        return self.scene.command("fix", *arguments, self.venv, **variables)

    def plan(self, *arguments):
        return json.loads(self.fix("--json", *arguments).stdout)

    def trap(self, file, signal=None):
        """Variables that stop an installer as it creates this file."""
        return {
            "LD_PRELOAD": compile_library(TRAP, "-ldl"),
            "TRAP_FILE": f"site-packages/{file}",
            "TRAP_SIGNAL": signal and int(signal),
        }

    def wrap_uv(self, script):
        """Has some lines of shell run before each uv command of fix's."""
        (self.tools / "uv").unlink()
        (self.tools / "uv").write_text(f'#!/bin/sh\n{script}\nexec {UV} "$@"\n')
        (self.tools / "uv").chmod(0o755)

    def mount_site_apart(self):
        """A hard link cannot cross from one mount to another."""
        self.scene.needs_isolation = True
        self.scene.options += ["--bind", self.site, self.site]

    def imports(self, *modules):
        return self.scene.execute(self.python, "-Bc", f"import {', '.join(modules)}").status == 0

    def versions(self):
        names = (path.stem.split("-") for path in self.site.glob("*.dist-info"))
        return {name.replace("_", "-"): version for name, version in names}

    def contents(self):
        """All of the project and its environment, but for bytecode and uv's own lock."""
        return contents_of(self.project)

    def assert_cured(self, run, *modules):
        """It works, keeps its pins, and stays so."""
        assert run.status == 0 and "none after" in run.stdout, run
        if self.manager == "uv-project":
            self.uv("sync", "--locked", "--all-extras", "--all-groups", "--all-packages")
        assert self.imports(*modules)
        self.uv("pip", "check")
        again = self.fix("--yes")
        assert (again.status, again.stdout) == (0, ".venv: nothing to do\n"), again
        assert not list(self.venv.glob(".cudaaudit*"))
