"""The ways in which ld.so punishes the obvious auditor."""

import json
import re
import subprocess

import pytest
from support import standins
from support.toolchain import LAUNCHER, MODULE, compile_library

CUDART = "libcudart.so.12"
RENAMED = "libcudart-9335f6a2.so.12"
OPEN = f"open {CUDART}"


def naive_auditor(name, answer):
    """One that answers a name straight away."""
    return compile_library(
        "unsigned la_version(unsigned offered) { return offered; }"
        "const char *la_objsearch(const char *name, void *cookie, unsigned stage) {"
        f'  const char *a = name, *b = "{name}"; while (*a && *a == *b) a++, b++;'
        f'  return *a == *b ? "{answer}" : name; }}',
        "-nostdlib",
    )


def test_module_stands_alone():
    def readelf(option):
        return subprocess.check_output(["readelf", "-W", option, MODULE], text=True)

    assert "NEEDED" not in readelf("-d")
    assert not re.search(r"^ +TLS ", readelf("-l"), re.MULTILINE)
    names = re.findall(r"(?:GLOBAL|WEAK) +\w+ +\w+ (\S+)", readelf("--dyn-syms"))
    hooks = {"la_version", "la_objsearch", "la_objopen", "la_objclose", "la_activity"}
    attaching = {
        "PyInit__cudaaudit",
        "cudaaudit_attach",
        "cudaaudit_with_lock",
        "cudaaudit_inbox_1",
    }
    assert set(names) == hooks | attaching | {"_r_debug"}


def test_first_load_decides(scene):
    venv = scene.venv()
    venv.site.add(CUDART, "12.8.90")
    old = scene.directory().add(CUDART, "12.4.127")

    bare, audited = scene.both(venv.python, OPEN, LD_PRELOAD=old)

    assert bare.loaded("cudart") == audited.loaded("cudart") == [old]
    assert [event["name"] for event in audited.events_of("request")] == [str(old)]


def test_path_with_origin_unexpanded_is_redirected(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    own = scene.directory("plugin/lib").add(CUDART, "12.4.127")
    plugin = scene.extension("plugin/plugin.so")

    bare, audited = scene.both(venv.python, f"open {plugin}", f"inside $ORIGIN/lib/{CUDART}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([own], [wheel])


def test_redirected_library_has_its_own_origin(scene):
    venv = scene.venv()
    system = scene.on_library_path()
    details = {"needs": ["libhelper.so.1"], "rpath": "$ORIGIN/private"}
    wheel = venv.site.add(CUDART, "12.8.90", **details)
    system.add(CUDART, "12.4.127", **details)
    ours, theirs = (
        standins.library(directory / "private/libhelper.so.1", "libhelper.so.1", "1.0")
        for directory in (wheel.parent, system.path)
    )

    bare, audited = scene.both(venv.python, OPEN)

    assert (bare.loaded("helper"), audited.loaded("helper")) == ([theirs], [ours])


def bundled_user(scene, entry):
    bundle = standins.library(scene.root / RENAMED, entry, "12.4.127", symbol_version=CUDART)
    needs = {(entry, CUDART): ["cudaSince0"]}
    return bundle, scene.extension("ext.so", needs, runpath="$ORIGIN")


def test_needed_name_is_led_to_a_loaded_file_of_another_soname(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    bundle, extension = bundled_user(scene, RENAMED)
    steps = [f"open {wheel}", f"open {extension}", "call use"]

    naive = scene.bare(venv.python, *steps, LD_AUDIT=naive_auditor(RENAMED, wheel))
    bare, audited = scene.both(venv.python, *steps)

    assert "Assertion" in naive.stderr
    assert bare.loaded("cudart") == [wheel, bundle]
    assert (audited.loaded("cudart"), audited.steps[-1]) == ([wheel], "0")


def test_needed_path_is_not_led_to_a_loaded_file(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    bundle = standins.library(scene.root / RENAMED, RENAMED, "12.4.127", symbol_version=CUDART)
    extension = scene.extension("ext.so", {(str(bundle), CUDART): ["cudaSince0"]})

    bare, audited = scene.both(venv.python, f"open {wheel}", f"open {extension}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [wheel, bundle]
    assert "a second libcudart.so.12" in audited.stderr


@pytest.mark.skipif(bool(LAUNCHER), reason="an emulated program cannot start this machine's shell")
@pytest.mark.not_explained
def test_loaded_copy_that_was_replaced_on_disk_is_not_loaded_again(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    bundle, extension = bundled_user(scene, RENAMED)
    upgrade = f"shell cp {wheel} {wheel}.new && mv {wheel}.new {wheel}"

    bare, audited = scene.both(venv.python, f"open {wheel}", upgrade, f"open {extension}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [wheel, bundle]


def test_refusal_reaches_dlerror_with_the_name_and_the_reason(scene):
    system = scene.on_library_path().add(CUDART, "12.4.127")
    scene.policy("forbid: system")

    bare, audited = scene.both(scene.program(), OPEN)

    assert bare.loaded("cudart") == [system]
    assert "is forbidden (named.yaml:1)" in audited.failures[0]
    assert f"{CUDART}: cannot open shared object file" in audited.failures[0]
    assert audited.stderr == ""


def test_ldd_survives_a_refusal_and_goes_on(scene):
    system = scene.on_library_path()
    system.add(CUDART, "12.4.127")
    system.add("libother.so.1", "1.0.0")
    app = scene.program("app", [CUDART, "libother.so.1"])
    scene.policy("forbid: system")

    bare, audited = scene.both(app, LD_TRACE_LOADED_OBJECTS=1)

    assert f"{CUDART} => {system}/{CUDART}" in bare.stdout
    assert (audited.status, "Assertion" in audited.stderr) == (0, False)
    assert f"{CUDART} => not found" in audited.stdout
    assert f"libother.so.1 => {system}/libother.so.1" in audited.stdout


def test_ldd_shows_a_redirect(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    scene.on_library_path().add(CUDART, "12.4.127")

    bare, audited = scene.both(scene.program("venv/bin/app", [CUDART]), LD_TRACE_LOADED_OBJECTS=1)

    assert str(wheel) not in bare.stdout and str(wheel) in audited.stdout


@pytest.mark.not_explained
def test_noload_probe_and_failed_dlopen_leave_no_record(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    newer = scene.on_library_path().add(CUDART, "12.9.79")
    broken = scene.extension("broken.so", {CUDART: ["cudaSince0"], "libabsent.so.1": []})
    steps = [f"noload {CUDART}", *[f"open {broken}"] * 40, f"open {wheel}", "close"]

    bare, audited = scene.both(venv.python, *steps)

    assert len(bare.failures) == len(audited.failures) == 41
    assert bare.loaded("cudart") == []
    assert (audited.loaded("cudart"), audited.stderr) == ([wheel], "")
    assert audited.events_of("load")[0]["path"] == str(newer.parent / CUDART)


def test_needed_entry_is_told_from_a_dlopen(scene):
    scene.on_library_path().add(CUDART, "12.4.127")
    scene.directory().add("libnccl.so.2", "2.27.5")
    extension = scene.extension("ext.so", [CUDART])

    audited = scene.audited(scene.program(), f"open {extension}", "inside libnccl.so.2")

    requests = [(e["name"], e["requester"], e["needed"]) for e in audited.events_of("request")]
    assert requests == [(CUDART, str(extension), True), ("libnccl.so.2", str(extension), False)]


@pytest.mark.not_explained
def test_each_namespace_has_its_own_runtime(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    old = scene.on_library_path().add(CUDART, "12.4.127")
    extension = scene.extension("ext.so", [CUDART])
    steps = [OPEN, f"isolated {extension}", "keep cudaSince0", "close", "again"]

    bare = scene.bare(venv.python, *steps[:2])
    audited = scene.audited(venv.python, *steps)

    assert bare.loaded("cudart")[0] == old
    loads = [(event["path"], event["namespace"] != 0) for event in audited.events_of("load")]
    assert loads == [(str(wheel), False), (str(wheel), True)]
    assert (audited.steps[-1], audited.stderr) == ("0", "")


@pytest.mark.parametrize("tag, inherited", [("rpath", True), ("runpath", False)])
@pytest.mark.not_explained
def test_loaders_choice_follows_its_rules_for_run_paths(scene, tag, inherited):
    far = scene.directory("far").add(CUDART, "12.9.79")
    near = scene.on_library_path().add(CUDART, "12.4.127")
    standins.extension(scene.root / "far/middle.so", [CUDART])
    top = scene.extension("top.so", {"middle.so": []}, **{tag: far.parent})

    bare, audited = scene.both(scene.program(), f"open {top}")

    expected = far if inherited else near
    assert bare.loaded("cudart") == audited.loaded("cudart") == [expected]
    assert audited.events_of("request")[0]["original"] == str(expected.parent / CUDART)


@pytest.mark.skipif(bool(LAUNCHER), reason="the command is built for this machine")
@pytest.mark.parametrize("tag", ["rpath", "runpath"])
@pytest.mark.parametrize("loader_is_named", [True, False])
@pytest.mark.not_explained
def test_explain_follows_an_inherited_run_path(scene, tag, loader_is_named):
    venv = scene.venv()
    far = scene.directory("far").add(CUDART, "12.9.79")
    near = scene.on_library_path().add(CUDART, "12.4.127")
    middle = standins.extension(venv.site.path / "pkg/middle.so", [CUDART])
    paths = {tag: f"$ORIGIN:{far.parent}"}
    top = standins.extension(venv.site.path / "pkg/top.so", {"middle.so": []}, **paths)

    bare, audited = scene.both(venv.python, f"open {top}")
    result = scene.command("explain", "--json", "cudart", *[top] * loader_is_named, "--for", middle)

    expected = far if tag == "rpath" else near
    assert bare.loaded("cudart") == audited.loaded("cudart") == [expected]
    assert json.loads(result.stdout)["path"] == str(expected.parent / CUDART)


@pytest.mark.parametrize(
    "entry", ["system", "nowhere;system", ":", "$ORIGIN/../../system", "cache"]
)
def test_loaders_choice_is_worked_out_for_odd_library_paths(scene, entry):
    system = scene.directory().add(CUDART, "12.4.127")
    app = scene.program()
    if entry == "cache":
        scene.loader_cache(system.parent)
    else:
        scene.library_path(entry)
    scene.cwd = system.parent if entry == ":" else scene.root

    bare, audited = scene.both(app, OPEN)

    assert bare.loaded("cudart") == audited.loaded("cudart") == [system]
    assert audited.events_of("request")[0]["original"] == str(system.parent / CUDART)


CONSTRUCTORS = """
#include <stdio.h>
static int ran;
__attribute__((constructor)) static void up(int argc) { ran += argc > 0; }
int constructor_runs(void) { return ran; }
"""


def test_pinning_keeps_constructors_and_scopes_as_they_were(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90", source=CONSTRUCTORS)
    extension = scene.extension("ext.so", [CUDART], runpath=wheel.parent)
    local = scene.extension(
        "local.so", source="int cudaSince0(void); int f(void) { return cudaSince0(); }"
    )
    steps = [f"open {extension}", "call constructor_runs", f"open {local}", f"noload {extension}"]

    bare, audited = scene.both(venv.python, *steps, "close", "close", f"noload {extension}")

    assert audited.steps == bare.steps
    assert bare.steps[1] == "1" and "undefined symbol: cudaSince0" in bare.failures[0]
    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([], [wheel])


def test_policy_says_what_is_pinned(scene):
    venv = scene.venv()
    files = [venv.site.add(CUDART, "12.8.90"), venv.site.add("libcufile.so.0", "1.13.1")]
    steps = [step for file in files for step in (f"open {file}", "close")]

    def kept(run):
        return run.loaded("cudart") + run.loaded("cufile")

    bare, audited = scene.both(venv.python, *steps)
    assert (kept(bare), kept(audited)) == ([], files[:1])
    scene.policy("libraries: {cufile: {pin: true}, cudart: {pin: false}}")
    assert kept(scene.audited(venv.python, *steps)) == files[1:]
