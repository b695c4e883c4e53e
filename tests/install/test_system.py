"""`meson install`, in a scene with a /usr/local and a loader cache of its own."""

import os
import shutil
import sys

import pytest
from install.building import attempt, copy_source, needed, succeed
from install.old_cudart import assert_fixed_by

# The hardening that Debian, Ubuntu and Fedora add, all at once.
CFLAGS = (
    "-O2 -flto=auto -fexceptions -fstack-protector-strong -fstack-clash-protection -fno-plt "
    "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3"
)
LDFLAGS = "-flto=auto -Wl,-Bsymbolic-functions,--as-needed,-z,relro,-z,now"


@pytest.fixture(scope="session")
def build(once, source):
    def fill(into):
        succeed("meson", "setup", "--buildtype=plain", into, source, CFLAGS=CFLAGS, LDFLAGS=LDFLAGS)
        succeed("ninja", "-C", into)

    return once("system-build", fill)


@pytest.fixture
def install(scene, build):
    """Runs `meson install` with these directories in ld.so.conf. The real /usr is read-only."""
    meson = shutil.which("meson")
    if any(os.path.realpath(tool).startswith("/usr/local/") for tool in (meson, sys.executable)):
        pytest.skip("meson or Python is under /usr/local, which this test replaces")
    for real in ("/usr", "/lib", "/lib64"):
        if os.path.isdir(real) and not os.path.islink(real):
            scene.options += ["--ro-bind", real, real]
    scene.options += ["--tmpfs", "/var/cache"]
    scene.mount(scene.directory("local").path, "/usr/local")

    def install(*directories, **variables):
        scene.etc("ld.so.conf").write_text("".join(f"{path}\n" for path in directories))
        run = scene.execute(meson, "install", "-C", build, "--no-rebuild", **variables)
        assert run.status == 0, run

    return install


def test_the_bare_name_fixes_the_old_cudart_after_an_install(scene, venv, install):
    install("/usr/local/lib")
    assert_fixed_by(scene, venv, LD_AUDIT="cudaaudit.so")


def test_the_bare_name_survives_a_later_ldconfig(scene, venv, install):
    install("/usr/local/lib")
    scene.etc("ld.so.cache").unlink()
    assert scene.execute("/sbin/ldconfig").status == 0
    assert_fixed_by(scene, venv, LD_AUDIT="cudaaudit.so")


def test_a_prefix_that_ldconfig_does_not_read_leaves_the_cache_alone(scene, venv, install):
    install()
    assert not scene.etc("ld.so.cache").exists()
    assert_fixed_by(scene, venv, "/usr/local/bin/cudaaudit", "run", "--")


def test_a_staged_install_leaves_the_cache_alone_and_works_where_it_is(scene, venv, install):
    (scene.root / "local/lib").mkdir()
    install("/usr/local/lib", DESTDIR=scene.root / "staged")
    assert not scene.etc("ld.so.cache").exists()
    assert_fixed_by(scene, venv, scene.root / "staged/usr/local/bin/cudaaudit", "run", "--")


def test_the_man_pages_and_completion_are_installed(scene, install):
    if not shutil.which("scdoc"):
        pytest.skip("scdoc is not installed")
    install()
    share = scene.root / "local/share"
    assert '.TH "cudaaudit" "1"' in (share / "man/man1/cudaaudit.1").read_text()
    assert '.TH "cudaaudit-policy" "5"' in (share / "man/man5/cudaaudit-policy.5").read_text()
    completion = share / "bash-completion/completions/cudaaudit"
    assert scene.execute("bash", "-c", '. "$0" && complete -p cudaaudit', completion).status == 0


def test_hardening_flags_give_the_module_no_dependency(build):
    assert needed(build / "cudaaudit.so") == []
    undefined = succeed("nm", "--dynamic", "--undefined-only", build / "cudaaudit.so")
    assert undefined.split() == ["w", "_r_debug"]  # ld.so's own, and optional


def test_a_missing_libyaml_says_what_to_install(source, tmp_path):
    result = attempt("meson", "setup", f"-Dlibyaml={tmp_path}", tmp_path / "build", source)
    assert result.returncode == 1
    for advice in ("apt-get install libyaml-dev", "conda install -c conda-forge yaml", "Fedora"):
        assert advice in result.stdout


def test_a_missing_cjson_says_what_to_do(tmp_path):
    offline = ["-Dportable=true", "--wrap-mode=nodownload"]
    result = attempt("meson", "setup", *offline, tmp_path / "build", copy_source(tmp_path / "new"))
    assert result.returncode == 1
    for advice in ("subprojects/packagecache", "apt-get install libcjson-dev", "-Dportable=false"):
        assert advice in result.stdout


def test_the_command_finds_a_module_in_another_libdir(scene, source):
    prefix, build = scene.root / "prefix", scene.root / "build"
    options = [f"--prefix={prefix}", "--libdir=lib/some-architecture", "--buildtype=plain"]
    succeed("meson", "setup", *options, build, source)
    succeed("meson", "install", "-C", build, "--destdir", scene.root / "staged")
    staged = scene.root / "staged" / prefix.relative_to("/")
    run = scene.execute(staged / "bin/cudaaudit", "run", "printenv", "LD_AUDIT")
    assert run.stdout == f"{staged}/lib/some-architecture/cudaaudit.so\n"
