"""A script written against a release keeps working: flags, exit codes, variables and JSON."""

import json
import re
import subprocess

import pytest
from promises.comparing import CUDART, assert_holds, troubled_venv
from support import standins
from support.toolchain import COMMAND, MODULE


def help_of(command, *words):
    return subprocess.check_output([command, *words, "--help"], text=True)


def test_every_command_and_flag_is_still_there(released):
    names = re.findall(r"^  ([a-z]+)  ", help_of(released.command), re.M)
    assert len(names) == 10
    for name in names:
        old, new = (
            set(re.findall(r"^  ((?:-\w, )?--\w+(?: [A-Z]+)?) ", help_of(command, name), re.M))
            for command in (released.command, COMMAND)
        )
        assert old and old <= new, name


def break_it(scene, venv, fault):
    if fault == "healthy":
        scene.library_path()
    elif fault == "missing":
        scene.library_path()
        file = standins.extension(venv.site.path / "framework/blas.so", ["libcublas.so.12"])
        venv.site.record(file, "framework", "1.0")
    elif fault == "forbidden":
        scene.policy("forbid: [env, system]")
    elif fault == "broken policy":
        scene.policy("forbids: system")


@pytest.mark.parametrize("fault", ["healthy", "shadowed", "missing", "forbidden", "broken policy"])
@pytest.mark.parametrize(
    "words", [["check"], ["list"], ["explain", "cudart"], ["explain", "nccl"]], ids=" ".join
)
def test_json_and_exit_status(scene, released, words, fault):
    venv = troubled_venv(scene)
    break_it(scene, venv, fault)

    old, new = (scene.execute(c, *words, "--json", venv.path) for c in (released.command, COMMAND))

    assert new.status == old.status, new
    assert_holds(json.loads(new.stdout or "null"), json.loads(old.stdout or "null"))


@pytest.mark.parametrize(
    "words",
    [
        ["nonsense"],
        ["check", "--nonsense"],
        ["check", "absent"],
        ["run", "absent"],
        ["run", "/etc"],
        ["run", "--policy", "absent", "true"],
        ["run", "sh", "-c", "exit 7"],
        ["ps", "0"],
        ["report", "absent"],
        ["--version"],
    ],
    ids=" ".join,
)
def test_other_exit_statuses(scene, released, words):
    assert scene.command(*words).status == scene.execute(released.command, *words).status


def test_ps_and_env(scene, released):
    venv = troubled_venv(scene)

    def outputs(command):
        ps = scene.bare(venv.python, f"open {venv.cudart}", f"shell {command} ps --json $PPID")
        exports = scene.execute(
            command, "env", "--observe", "-v", "--trace", "t", "--policy", "/dev/null"
        )
        return json.loads(ps.stdout.splitlines()[1]), exports.stdout.replace(
            str(command.parent), ""
        )

    (old_ps, old_exports), (new_ps, new_exports) = outputs(released.command), outputs(COMMAND)

    assert old_ps["processes"][0]["libraries"] and "/cudaaudit.so" in old_exports
    assert_holds(new_ps, old_ps)
    assert new_exports == old_exports


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"CUDAAUDIT_MODE": "observe"},
        {"CUDAAUDIT_MODE": "off"},
        {"CUDAAUDIT_LOG": "info"},
        {"CUDAAUDIT_POLICY": "absent", "CUDAAUDIT_LOG": "quiet"},
    ],
    ids=str,
)
def test_variables_and_the_trace(scene, released, variables):
    venv = troubled_venv(scene)
    steps = f"open {CUDART}", f"open {venv.framework}", f"open {venv.old}", "open libnccl.so.2"

    old, new = (
        scene.audited(venv.python, *steps, LD_AUDIT=module, **variables)
        for module in (released.module, MODULE)
    )

    assert (new.loaded("cudart"), len(new.messages)) == (old.loaded("cudart"), len(old.messages))
    for event in old.events:
        event.pop("error", None)
    assert_holds(new.events, old.events)
