"""NVIDIA's real files, at pinned versions, kept in the ignored cache."""

import fcntl
import shutil
import subprocess
import sys
import zipfile

import pytest

from .toolchain import CACHE, ROOT


def once(directory, fetch):
    """Fills a directory of the cache, unless an earlier run or another worker has."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    done = directory.with_name(directory.name + ".done")
    with open(directory.with_name(directory.name + ".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(directory, ignore_errors=True)
            fetch()
            done.touch()
    return directory


def _download(command, what):
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        pytest.skip(f"cannot fetch {what}: {result.stderr.strip().splitlines()[-1:]}")


def _download_wheel(name, version, directory):
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    _download([*pip, "-d", directory, f"{name}=={version}"], f"{name} {version}")


def wheel_file(name, version):
    directory = CACHE / "wheels" / f"{name}-{version}-packed"
    return next(once(directory, lambda: _download_wheel(name, version, directory)).iterdir())


def wheel(name, version):
    """A directory that holds the wheel as a site-packages would."""
    directory = CACHE / "wheels" / f"{name}-{version}"

    def fetch():
        _download_wheel(name, version, directory)
        (archive,) = directory.glob("*.whl")
        zipfile.ZipFile(archive).extractall(directory)
        archive.unlink()

    return once(directory, fetch)


def conda(*specs):
    """A conda prefix that holds these conda-forge packages, without their dependencies."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    directory = CACHE / "conda" / "+".join(specs).replace("=", "-")
    create = ["micromamba", "create", "-qy", "--no-deps", "--override-channels", "-cconda-forge"]
    root = ["--root-prefix", CACHE / "conda/root"]
    return once(directory, lambda: _download([*create, *root, "-p", directory, *specs], specs))


def debian_non_free(package):
    """A directory that holds a package of Debian 12's non-free section. Nothing is installed."""
    directory = CACHE / "debian-packages" / package

    def fetch():
        apt = [
            ROOT / "tests/support/debian-mirror",
            directory / "apt",
            "non-free",
            "deb",
            "bookworm",
        ]
        _download([*apt, "amd64", "download", package], package)
        subprocess.run(
            ["dpkg-deb", "--extract", *directory.glob("apt/*.deb"), directory], check=True
        )
        shutil.rmtree(directory / "apt")

    return once(directory, fetch)


def cuda_include_directories():
    """Where cuda_runtime_api.h is, and the headers that it includes."""
    return [
        wheel("nvidia-cuda-runtime-cu12", "12.4.127") / "nvidia/cuda_runtime/include",
        wheel("nvidia-cuda-nvcc-cu12", "12.4.131") / "nvidia/cuda_nvcc/include",
    ]
