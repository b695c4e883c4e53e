"""What packaging/build makes."""

from install.building import succeed
from install.old_cudart import assert_fixed_by


def test_the_tarball_fixes_the_old_cudart_from_any_directory(scene, venv, packages):
    (tarball,) = packages.glob("*.tar.gz")
    prefix = scene.directory("some where").path
    succeed("tar", "-xf", tarball, "-C", prefix, "--strip-components=1")
    assert_fixed_by(scene, venv, prefix / "bin/cudaaudit", "run", "--")


def test_the_files_of_the_deb_fix_the_old_cudart(scene, venv, deb):
    succeed("dpkg-deb", "--extract", deb, scene.root / "root")
    assert_fixed_by(scene, venv, scene.root / "root/usr/bin/cudaaudit", "run", "--")


def test_the_deb_needs_only_glibc_2_28(deb):
    assert succeed("dpkg-deb", "--field", deb, "Depends") == "libc6 (>= 2.28)\n"
