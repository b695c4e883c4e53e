"""The module in processes that treat it badly."""

import os
import subprocess
from pathlib import Path

import pytest
from support import standins
from support.toolchain import LAUNCHER, MODULE, compile_program

pytestmark = pytest.mark.not_explained

# Not the runtime, which is pinned: this one really is loaded and unloaded each time.
NCCL = "libnccl.so.2"
ABUSE = (Path(__file__).parent / "abuse.c").read_text()


@pytest.fixture
def host(scene):
    """A program in a venv with NCCL 2.27, and 2.21 on LD_LIBRARY_PATH."""
    venv = scene.venv()
    host = type("Host", (), {})
    host.program = standins.put(compile_program(ABUSE), venv.path / "bin/abuse")
    host.own = venv.site.add(NCCL, "2.27.5")
    host.old = scene.on_library_path().add(NCCL, "2.21.5").with_name(NCCL)
    return host


def assert_only_the_module_finds_the_wheel(host, bare, audited):
    assert (bare.status, bare.steps[-1]) == (0, f"opened {host.old}")
    assert (audited.status, audited.steps[-1]) == (0, f"opened {host.own}"), audited


@pytest.mark.parametrize("how", ["threads", "overwrite", "descriptors"])
def test_policy_holds(scene, host, how):
    bare, audited = scene.both(host.program, how, NCCL, host.old)

    assert_only_the_module_finds_the_wheel(host, bare, audited)
    assert audited.stderr == "" and audited.events_of("load")


def test_variables_in_a_policy_outlive_the_environment(scene, host):
    site = scene.directory("site").add(NCCL, "2.18.1").with_name(NCCL)
    scene.policy("prefer: ${SITE}")

    bare, audited = scene.both(host.program, "overwrite", NCCL, SITE=site.parent)

    assert (bare.steps, audited.steps) == ([f"opened {host.old}"], [f"opened {site}"])


def test_64_forked_processes_share_one_trace(scene, host):
    bare, audited = scene.both(host.program, "fork", NCCL, host.old)

    assert_only_the_module_finds_the_wheel(host, bare, audited)
    loads = {}
    for event in audited.events_of("load"):
        loads[event["pid"]] = loads.get(event["pid"], 0) + 1
    assert sorted(loads.values()) == [1] + [50] * 64


@pytest.mark.skipif(bool(LAUNCHER), reason="an emulator's own memory would be measured")
def test_memory_does_not_grow_over_100000_cycles(scene, host):
    bare = scene.bare(host.program, "nothing", NCCL, host.old)
    audited = scene.audited(host.program, "cycles", NCCL, host.old, CUDAAUDIT_TRACE=None)

    assert_only_the_module_finds_the_wheel(host, bare, audited)
    assert audited.steps[:2] == ["growth", "0"]


def test_no_message_lands_in_a_file_that_took_descriptor_2(scene, host):
    bare, audited = scene.both(host.program, "reuse", NCCL, CUDAAUDIT_LOG="debug")

    assert_only_the_module_finds_the_wheel(host, bare, audited)
    assert (scene.root / "data").read_text() == ""
    assert scene.audited(host.program, "nothing", NCCL, CUDAAUDIT_LOG="debug").messages


@pytest.mark.parametrize("how", ["closed", "broken pipe"])
def test_error_stream_that_takes_nothing(scene, host, how):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [*LAUNCHER, host.program, "nothing", NCCL],
        env={**scene.variables, "LD_AUDIT": str(MODULE), "CUDAAUDIT_LOG": "debug"},
        stdout=subprocess.PIPE,
        stderr=writer,
        preexec_fn=(lambda: os.close(2)) if how == "closed" else None,
        text=True,
    )

    assert (result.returncode, result.stdout) == (0, f"step opened {host.own}\n")


def test_library_path_of_100_kb(scene, host):
    scene.library_path(*(f"/nowhere/{n:040}" for n in range(2100)), host.old.parent)
    assert len(scene.variables["LD_LIBRARY_PATH"]) > 100_000

    assert_only_the_module_finds_the_wheel(host, *scene.both(host.program, "nothing", NCCL))


def test_deleted_working_directory(scene, host):
    scene.library_path("relative", "", host.old.parent)
    scene.cwd = scene.root / "doomed"
    runs = []
    for run in (scene.bare, scene.audited):
        scene.cwd.mkdir()
        runs.append(run(host.program, "rmdir", NCCL))

    assert_only_the_module_finds_the_wheel(host, *runs)


def test_start_in_a_deleted_directory(scene, host):
    (scene.root / "doomed").mkdir()
    script = 'cd doomed && rmdir ../doomed && exec "$@"'
    launcher = ["/bin/sh", "-c", script, "sh", "/usr/bin/env", f"LD_AUDIT={MODULE}", *LAUNCHER]

    run = scene.execute(host.program, "nothing", NCCL, launcher=launcher)

    assert run.steps == [f"opened {host.own}"]


@pytest.mark.parametrize(
    "how, trace, cause",
    [
        ("nothing", "/dev/full", "no space left"),
        ("file-limit", "trace", "too large"),
        ("nothing", "absent/trace", "no such file"),
        ("nothing", "fifo", "not a regular file"),
    ],
)
def test_trace_that_cannot_be_written_gets_one_warning(scene, host, how, trace, cause):
    os.mkfifo(scene.root / "fifo")

    bare, audited = scene.both(host.program, how, NCCL, CUDAAUDIT_TRACE=trace)

    assert_only_the_module_finds_the_wheel(host, bare, audited)
    (warning,) = audited.messages
    assert warning.startswith("cannot write the trace") and cause in warning


@pytest.mark.not_explained
@pytest.mark.skipif(bool(LAUNCHER), reason="an emulator cannot start this machine's prlimit")
def test_fault_that_comes_back_is_told_again(scene):
    system = scene.on_library_path()
    names = ["libcurand.so.10", "libnccl.so.2", "libcufile.so.0"]
    files = [system.add(name, "12.8.90") for name in names]
    for too_large_to_map in files[::2]:
        os.truncate(too_large_to_map, 1 << 41)
    scene.policy("forbid: system")

    bare, audited = scene.both(
        "prlimit", "--as=1000000000000", scene.program(), *(f"open {n}" for n in names)
    )

    assert (bare.loaded("nccl"), bare.stderr) == ([files[1]], "")
    assert audited.loaded("nccl") == []
    assert [line.split()[1] for line in audited.stderr.splitlines()] == ["libcurand", "libcufile"]
