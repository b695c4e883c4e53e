"""What the module spares a file system on later requests must not hide what has changed on it."""

import os

import pytest

NCCL = "libnccl.so.2"
PROBES = [f"open {NCCL}"] * 4

# With a trace, every request is looked into afresh.
UNTRACED = {"CUDAAUDIT_TRACE": None}


def test_library_that_a_child_installs_is_found_after_many_failed_probes(scene):
    venv = scene.venv()
    staged = scene.venv("staged").site.add(NCCL, "2.27.5")
    own = venv.site.path / staged.relative_to(staged.parents[3])
    steps = *PROBES, f"shell cp -r {staged.parents[2]} {venv.site.path}", PROBES[0]

    audited = scene.audited(venv.python, *steps, **UNTRACED)

    assert (len(audited.failures), audited.loaded("nccl")) == (len(PROBES), [own])
    assert scene.bare(venv.python, PROBES[0]).loaded("nccl") == []


def test_failed_probes_fail_as_they_do_without_the_module(scene):
    bare, audited = scene.both(scene.venv().python, *PROBES, **UNTRACED)

    assert (audited.failures, audited.stderr) == (bare.failures, "") and len(bare.failures) == 4


@pytest.mark.not_explained
def test_copy_that_appears_in_a_listed_directory_is_still_forbidden(scene):
    venv, system = scene.venv(), scene.on_library_path()
    staged = scene.directory("staged").add(NCCL, "2.27.5")
    scene.policy("forbid: system")
    both = scene.extension("ext.so", ["libcufile.so.0", "libcurand.so.10"])
    venv.site.add("libcufile.so.0", "1.13.1"), venv.site.add("libcurand.so.10", "10.3.9")
    # As tar and rsync do, this leaves the directory's time as it was.
    os.utime(system.path, (1, 1))
    copy = f"shell cp {staged} {system}/{NCCL} && touch -d @1 {system}"
    steps = f"open {both}", *PROBES, copy, PROBES[0]

    audited = scene.audited(venv.python, *steps, **UNTRACED)

    assert "is forbidden" in audited.failures[-1]
    assert scene.bare(venv.python, PROBES[0]).loaded("nccl") == [system.path / NCCL]


@pytest.mark.not_explained
def test_directory_that_can_be_searched_and_not_listed(scene):
    venv, system = scene.venv(), scene.on_library_path()
    forbidden = system.add(NCCL, "2.27.5")
    venv.site.add("libcufile.so.0", "1.13.1"), venv.site.add("libcurand.so.10", "10.3.9")
    both = scene.extension("ext.so", ["libcufile.so.0", "libcurand.so.10"])
    system.path.chmod(0o111)
    scene.drop_privileges()
    scene.policy("forbid: system")

    bare, audited = scene.both(venv.python, f"open {both}", PROBES[0])

    system.path.chmod(0o755)
    assert (bare.loaded("nccl"), audited.loaded("nccl")) == ([forbidden], [])
