"""What becomes of the policy when a cure is applied, and when other auditors are present."""

import pytest
from harm import kit
from support.standins import put
from support.toolchain import LAUNCHER, MODULE, compile_library

CUDART = "libcudart.so.12"
OPEN = f"open {CUDART}"
CHATTY = """
#include <link.h>
#include <stdio.h>
unsigned la_version(unsigned offered) { return offered < 2 ? offered : 2; }
void la_preinit(uintptr_t *cookie) { dprintf(1, "step other auditor\\n"); }
"""


@pytest.fixture
def copies(scene):
    """A venv, its cudart, and an older one that the loader would choose."""
    venv = scene.venv()
    return venv, venv.site.add(CUDART, "12.8.90"), scene.on_library_path().add(CUDART, "12.4.127")


@pytest.fixture
def sound_loader():
    if kit.loader_is_old():
        pytest.skip("on this glibc the module steps aside instead of restarting with room")


@pytest.mark.usefixtures("sound_loader")
def test_policy_applies_after_a_restart(scene, copies):
    venv, wheel, system = copies
    big = kit.storage(scene, "libbig.so", 4000)

    bare, audited = scene.both(venv.python, OPEN, LD_PRELOAD=big)
    scene.policy("forbid: [env, system]")
    refused = scene.audited(venv.python, OPEN, LD_PRELOAD=big)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [wheel])
    assert (kit.cures(audited), audited.stderr) == (["restart"], "")
    assert "is forbidden" in refused.failures[0]


@pytest.mark.usefixtures("sound_loader")
def test_script_keeps_its_environment_after_a_restart(scene, copies):
    venv, wheel, _ = copies
    script = scene.root / "train"
    script.write_text(f"#!{venv.python}\n")
    script.chmod(0o755)
    starter = kit.program(scene, "starter.c")
    scene.library_path(scene.root / "system")

    audited = scene.audited(
        starter, "", script, OPEN, LD_PRELOAD=kit.storage(scene, "libbig.so", 4000)
    )

    assert (audited.loaded("cudart"), kit.cures(audited)) == ([wheel], ["restart"] * 2)


def test_children_of_a_process_that_stepped_aside_have_the_policy(scene, copies):
    venv, wheel, system = copies
    starter = kit.program(scene, "starter.c", [kit.misaligned(scene)])
    scene.library_path(system.parent, scene.root / "lib")

    parent = scene.audited(venv.python, OPEN, LD_PRELOAD=kit.misaligned(scene))
    child = scene.audited(starter, "", venv.python, OPEN)

    assert (parent.loaded("cudart"), child.loaded("cudart")) == ([system], [wheel])
    assert kit.cures(parent) == kit.cures(child) == ["aside"]


def test_quiet_log_silences_stepping_aside_but_not_its_event(scene):
    audited = scene.audited(
        scene.program(), LD_PRELOAD=kit.misaligned(scene), CUDAAUDIT_LOG="quiet"
    )

    assert (audited.status, audited.stderr, kit.cures(audited)) == (0, "", ["aside"])


def test_cures_apply_with_the_policy_off(scene):
    big = kit.storage(scene, "libbig.so", 4000)

    audited = scene.audited(scene.program(), LD_PRELOAD=big, CUDAAUDIT_MODE="off")

    assert (audited.status, kit.cures(audited)) == (0, [kit.for_room()])


@pytest.mark.parametrize("second", ["the same file", "a renamed copy"])
@pytest.mark.parametrize("cure", [None, "restart", "aside"])
def test_second_instance_stays_idle(scene, copies, second, cure):
    venv, wheel, system = copies
    other = MODULE if second == "the same file" else put(MODULE, scene.root / "renamed.so")
    causes = {"restart": kit.storage(scene, "libbig.so", 4000), "aside": kit.misaligned(scene)}
    expected = kit.for_room() if cure == "restart" else cure

    audited = scene.audited(
        venv.python, OPEN, LD_AUDIT=f"{MODULE}:{other}", LD_PRELOAD=causes.get(cure)
    )

    assert kit.cures(audited) == [expected] * bool(cure)
    assert audited.loaded("cudart") == [system if expected == "aside" else wheel]
    assert len(audited.events_of("load")) == (expected != "aside")


@pytest.mark.usefixtures("sound_loader")
@pytest.mark.parametrize("order", [1, -1], ids=["module first", "module last"])
def test_restart_beside_an_auditor_that_has_a_libc(scene, copies, order):
    venv, wheel, _ = copies
    auditors = ":".join([str(MODULE), str(compile_library(CHATTY))][::order])
    big = kit.storage(scene, "libbig.so", 4000)

    audited = scene.audited(venv.python, OPEN, LD_AUDIT=auditors, LD_PRELOAD=big)

    assert (audited.loaded("cudart"), kit.cures(audited)) == ([wheel], ["restart"])
    assert (audited.steps.count("other auditor"), audited.stderr) == (1, "")


def test_only_this_module_steps_aside(scene):
    # The other auditor would suffer the same harm, so libc comes first and its malloc is used.
    allocator = kit.library(scene, "liballocator.so", "allocator.c", *kit.DYNAMIC, "-DUNRELAXABLE")
    toucher = kit.program(scene, "toucher.c", [], "-lc", *kit.linked_to(scene, [allocator]))

    audited = scene.audited(toucher, LD_AUDIT=f"{MODULE}:{compile_library(CHATTY)}")

    assert (audited.status, audited.steps, kit.cures(audited)) == (0, ["other auditor"], ["aside"])


def test_module_named_without_a_path_steps_aside(scene):
    put(MODULE, scene.root / "lib/cudaaudit.so")
    describer = kit.program(scene, "describer.c", [kit.misaligned(scene)])

    audited = scene.audited(describer, LD_AUDIT="cudaaudit.so")

    assert kit.cures(audited) == ["aside"]
    assert "parent environ LD_AUDIT=cudaaudit.so\n" in audited.stdout


def test_module_that_the_program_names_cannot_step_aside_and_says_so(scene):
    if kit.loader_is_old():
        pytest.skip("this glibc ignores DT_AUDIT")
    toucher = kit.program(scene, "toucher.c", [kit.misaligned(scene)], f"-Wl,--audit,{MODULE}")

    alone = scene.audited(toucher, LD_AUDIT=None)
    twice = scene.audited(toucher)

    assert (kit.cures(alone), kit.cures(twice)) == (["uncured"], ["aside", "uncured"])
    assert "not named in LD_AUDIT" in alone.messages[0]


@pytest.mark.skipif(bool(LAUNCHER), reason="an emulator cannot open a deleted program")
def test_program_that_cannot_be_restarted_carries_on(scene):
    modest = kit.storage(scene, "libmodest.so", 1000)
    toucher = kit.program(scene, "toucher.c", [modest])
    scene.needs_isolation = True
    scene.options += ["--tmpfs", "/proc"]

    audited = scene.audited(kit.program(scene, "starter.c"), "deleted", toucher, modest)

    assert kit.outcome(audited) == (0, "touched 1\n" * 2, "")
    assert [event["obstacle"] for event in audited.events] == ["the program's file cannot be found"]


@pytest.mark.parametrize("lister", ["variable", "option"])
def test_listing_libraries_does_not_show_the_module(scene, lister):
    toucher = kit.program(scene, "toucher.c", [kit.misaligned(scene)])
    if lister == "variable":
        bare, audited = scene.both(toucher, LD_TRACE_LOADED_OBJECTS=1)
    else:
        bare, audited = scene.both(kit.loader_of(toucher), "--list", toucher)

    def names(run):
        return [line.split("(")[0].split()[:1] for line in run.stdout.splitlines()]

    assert ["libmisaligned.so"] in names(bare)
    assert (names(audited), kit.cures(audited)) == (names(bare), ["aside"])
