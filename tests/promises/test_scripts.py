"""A script written against a release keeps working: flags, exit codes, variables and JSON."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from fix.workshop import MANAGERS
from promises.comparing import CUDART, assert_holds, outdated_project, troubled_venv
from support import standins
from support.scene import Scene
from support.toolchain import COMMAND, MODULE, ROOT


def help_of(command, *words):
    return subprocess.check_output([command, *words, "--help"], text=True)


def test_every_command_and_flag_is_still_there(released):
    names = re.findall(r"^  ([a-z]+)  ", help_of(released.command), re.M)
    assert (names[0], names[-1]) == ("run", "env")
    for name in names:
        old, new = (
            set(re.findall(r"^  ((?:-\w, )?--[\w-]+(?: [A-Z]+)?) ", help_of(command, name), re.M))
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


def assert_same_answer(scene, released, words, fault):
    venv = troubled_venv(scene)
    break_it(scene, venv, fault)

    old, new = (scene.execute(c, *words, "--json", venv.path) for c in (released.command, COMMAND))

    assert new.status == old.status, new
    assert_holds(json.loads(new.stdout or "null"), json.loads(old.stdout or "null"))


@pytest.mark.parametrize("fault", ["healthy", "shadowed", "missing", "forbidden", "broken policy"])
@pytest.mark.parametrize(
    "words", [["check"], ["list"], ["explain", "cudart"], ["explain", "nccl"]], ids=" ".join
)
def test_json_and_exit_status(scene, released, words, fault):
    assert_same_answer(scene, released, words, fault)


@pytest.mark.parametrize("fault", ["healthy", "shadowed", "missing"])
@pytest.mark.parametrize(
    "words",
    [["status"], ["check", "--strict"], ["check", "--gpu", "sm_90", "--driver", "470"]],
    ids=" ".join,
)
def test_json_of_status_and_of_the_options_of_check(scene, recent, words, fault):
    assert_same_answer(scene, recent, words, fault)


@pytest.mark.parametrize("manager", MANAGERS)
def test_json_and_exit_status_of_fix(tmp_path, recent, manager):
    def outcomes(command):
        """Each release has the same project, at the same path."""
        root = tmp_path.resolve() / "machine"
        root.mkdir()
        shop = outdated_project(Scene(root), manager)
        options = "--dry-run", "--yes", "--yes"
        runs = [shop.scene.execute(command, "fix", "--json", o, shop.venv) for o in options]
        shutil.rmtree(root)
        return [{"status": run.status, **json.loads(run.stdout)} for run in runs]

    old, new = outcomes(recent.command), outcomes(COMMAND)

    assert [each["result"] for each in old] == ["planned", "applied", "nothing_to_do"]
    assert_holds(new, old)


def test_names_in_the_python_package(scene, recent):
    code = """if True:
        import cudaaudit, inspect, json
        def parts(thing):
            if inspect.isfunction(thing):
                return inspect.signature(thing).parameters
            return [*dir(thing), *getattr(thing, "__annotations__", [])]
        print(json.dumps({
            name: {part: True for part in parts(getattr(cudaaudit, name)) if part[0] != "_"}
            for name in cudaaudit.__all__
        }))"""

    old, new = (
        json.loads(scene.execute(sys.executable, "-Bc", code, PYTHONPATH=top / "python").stdout)
        for top in (recent.source, ROOT)
    )

    assert "policy" in old["attach"] and "findings" in old["Report"]
    assert_holds(new, old)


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
