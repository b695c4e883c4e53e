"""A program cannot tell that it was restarted, nor can its children."""

import pytest
from harm import kit
from support.toolchain import LAUNCHER, MODULE

ARGUMENTS = ["", "two words", "--argv0", "é\n"]


@pytest.fixture(params=["room", "aside"])
def cause(request, scene):
    """A library that causes a restart, and the event that tells of it."""
    if request.param == "room":
        return kit.storage(scene, "libbig.so", 4000), kit.for_room()
    return kit.misaligned(scene), "aside"


def describer(scene, cause):
    path = kit.program(scene, "describer.c", [cause[0]], name="a describer, long named")
    scene.variables["CHILD"] = str(path)
    return path


def hide_proc(scene):
    scene.needs_isolation = True
    scene.options += ["--tmpfs", "/proc"]


def description(run):
    """qemu reverses the environment at each exec, and shows its own in /proc."""
    lines = run.stdout.splitlines()[1:]
    return sorted(line for line in lines if "/proc/self/environ" not in line) if LAUNCHER else lines


def check(scene, cause, how, *command, module=MODULE, before_each=lambda: None, **variables):
    """The child is the same program, so it is restarted too."""
    starter = kit.program(scene, "starter.c")
    runs = []
    for audit in ("", module):
        before_each()
        runs.append(scene.audited(starter, how, *command, *ARGUMENTS, LD_AUDIT=audit, **variables))
    bare, audited = runs

    assert (bare.status, audited.status) == (0, 0), audited
    assert {"parent auxv 1", "child auxv 1", "parent descriptor 7 0"} <= set(description(bare))
    expected = [line.replace("LD_AUDIT=", f"LD_AUDIT={module}") for line in description(bare)]
    assert description(audited) == expected
    assert kit.cures(audited) == [cause[1]] * 2
    assert audited.stdout.startswith(f"pid {audited.events[0]['pid']}\n")


@pytest.mark.parametrize("proc", [True, False], ids=["proc", "no proc"])
@pytest.mark.parametrize("form", ["path", "link", "renamed", "script", "loader"])
def test_start(scene, cause, form, proc):
    path = describer(scene, cause)
    link = scene.root / "link"
    link.symlink_to(path)
    script = scene.root / "script"
    script.write_text(f"#!{link} an option\n")
    script.chmod(0o755)
    command = {
        "link": ["./link"],
        "script": ["./script"],
        "loader": [kit.loader_of(path), "--inhibit-cache", path],
    }
    if not proc:
        hide_proc(scene)

    check(scene, cause, form, *command.get(form, [path]))


def test_loader_keeps_its_options(scene, cause):
    path = describer(scene, cause)
    child = kit.program(scene, "describer.c", name="child")
    renaming = ["--argv0", "another name"] * (kit.glibc() >= (2, 33))
    command = [kit.loader_of(path), "--library-path", scene.root / "lib", *renaming, path]

    bare, audited = scene.both(*command, "x", LD_LIBRARY_PATH=None, CHILD=child)

    def identity(run):
        return [line for line in run.stdout.splitlines()[1:] if "environ" not in line]

    assert (audited.status, identity(audited)) == (0, identity(bare))
    assert kit.cures(audited) == [cause[1]]


@pytest.mark.skipif(bool(LAUNCHER), reason="an emulator cannot open a deleted program")
def test_deleted_program(scene, cause):
    describer(scene, cause)

    def create():
        kit.program(scene, "describer.c", [cause[0]], name="doomed")

    check(scene, cause, "deleted", scene.root / "bin/doomed", before_each=create)


def test_users_own_variables_keep_their_place_and_value(scene, cause):
    variables = {
        "GLIBC_TUNABLES": "glibc.malloc.perturb=1:glibc.rtld.optional_static_tls=600",
        "LD_PRELOAD": kit.storage(scene, "libpreloaded.so", 8),
        "CUDAAUDIT_PADDING": "the user's",
        "LAST~ONE": "1",
    }
    path = describer(scene, cause)
    # The loader cuts the tunables up in the text that /proc shows, but not while they are hidden.
    hide_proc(scene)

    check(scene, cause, "path", path, **variables)


def test_module_in_a_path_with_a_space(scene, cause):
    module = kit.put(MODULE, scene.root / "my tools/cudaaudit.so")

    check(scene, cause, "path", describer(scene, cause), module=module)


@pytest.mark.skipif(bool(LAUNCHER), reason="an emulator offers no seccomp")
def test_exec_that_fails_leaves_no_mark(scene):
    path = kit.program(scene, "describer.c", [kit.storage(scene, "libmodest.so", 1000)])
    command = [kit.program(scene, "starter.c"), "confined", path]
    module = kit.put(MODULE, scene.root / "my tools/cudaaudit.so")

    bare, audited = (scene.audited(*command, LD_AUDIT=audit) for audit in ("", module))

    expected = [line.replace("LD_AUDIT=", f"LD_AUDIT={module}") for line in description(bare)]
    assert (audited.status, description(audited), audited.stderr) == (0, expected, "")
    assert kit.cures(audited) == [kit.for_room(), "uncured"]


def test_marker_of_another_process_grants_nothing(scene):
    big = kit.storage(scene, "libbig.so", 4000)
    toucher = kit.program(scene, "toucher.c", [big])

    audited = scene.audited(toucher, big, CUDAAUDIT_RESTART="1,1,11,9000,0,0,0,1,x/bin/x")

    assert (audited.status, kit.cures(audited)) == (0, [kit.for_room()])
