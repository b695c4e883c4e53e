"""Venvs, conda prefixes and toolkits, laid out as their installers do it."""

import os
import shutil

from . import standins


class Directory:
    """A directory of libraries with their versions in their names, as in a toolkit."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)

    def __str__(self):
        return str(self.path)

    def add(self, soname, version, link_name=False, **details):
        """Returns the real file."""
        base = soname[: soname.index(".so") + 3]
        file = standins.library(self.path / f"{base}.{version}", soname, version, **details)
        for name in [soname] + [base] * link_name:
            if name != file.name:
                (self.path / name).symlink_to(file.name)
        return file


class Site:
    """A site-packages."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)

    def record(self, file, package, version):
        info = self.path / f"{package}-{version}.dist-info"
        info.mkdir(exist_ok=True)
        with open(info / "RECORD", "a") as record:
            record.write(f"{os.path.relpath(file, self.path)},,{file.stat().st_size}\n")
        return info

    def add(self, soname, version, cuda=12, directory=None, **details):
        """Installs a stand-in as NVIDIA's wheel would, and returns the file."""
        home, package, _ = standins.facts(soname)
        if cuda < 13 or home in ("cudnn", "nccl"):
            package += f"_cu{cuda}"
        else:
            home = f"cu{cuda}"
        path = self.path / (directory or f"nvidia/{home}/lib") / soname
        self.record(standins.library(path, soname, version, **details), package, version)
        return path

    def add_real(self, wheel):
        """Installs a fetched wheel."""
        shutil.copytree(wheel, self.path, dirs_exist_ok=True, copy_function=link_or_copy)


def link_or_copy(source, target):
    if os.path.exists(target):
        return
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


class Prefix:
    """Its `python` is the probe."""

    def __init__(self, path):
        self.path = path
        self.site = Site(path / "lib/python3.12/site-packages")
        self.python = path / "bin/python"
        standins.program(path / "bin/python3.12")
        self.python.symlink_to("python3.12")

    def __str__(self):
        return str(self.path)


class Venv(Prefix):
    def __init__(self, path, home="/usr/bin", system_sites=False):
        super().__init__(path)
        settings = f"home = {home}\ninclude-system-site-packages = {str(system_sites).lower()}\n"
        (path / "pyvenv.cfg").write_text(settings)
        (path / "bin/pip").touch()


class Conda(Prefix):
    def __init__(self, path, cuda=None):
        super().__init__(path)
        (path / "conda-meta").mkdir()
        if cuda:
            (path / f"conda-meta/cuda-version-{cuda}-h0_3.json").write_text("{}")

    def add(self, soname, version, **details):
        """The file goes under targets/, with links in lib/."""
        file = Directory(self.path / "targets/x86_64-linux/lib").add(soname, version, **details)
        (self.path / "lib" / soname).symlink_to(os.path.relpath(file, self.path / "lib"))
        return file
