"""Poetry's and PDM's lock files would undo a cure, so the plan gives their commands."""

import json

import pytest
from diagnosis.wheels import torch, wheel
from fix.workshop import NEW, OLD, ONLY_IN_NEW, RUNTIME, Workshop


def foreign_project(scene, tool, lists, venv=".venv"):
    """Its lock file has the cupy that is to be swapped."""
    prefix = scene.venv(venv)
    torch(prefix)
    wheel(prefix, "cupy-cuda13x", "13.6.0", "cupy/core.so", ["libcudart.so.13"])
    (scene.root / "pyproject.toml").write_text(f'[project]\nname = "My_App"\n{lists}')
    (scene.root / f"{tool}.lock").write_text('[[package]]\nname = "cupy-cuda13x"\nversion = "13"\n')
    return prefix.path


def other_locks(scene, prefix):
    return json.loads(scene.command("fix", "--json", "--dry-run", prefix).stdout)["other_locks"]


CUPY = "['cupy-cuda13x[all]>=13,<14']"


@pytest.mark.parametrize(
    "tool, lists, option",
    [
        ("poetry", f"dependencies = {CUPY}", ""),
        ("poetry", f"[dependency-groups]\ngpu = {CUPY}", " --group=gpu"),
        (
            "poetry",
            "[tool.poetry.group.gpu.dependencies]\ncupy-cuda13x = {version='^13', extras=['all']}",
            " --group=gpu",
        ),
        ("pdm", f"dependencies = {CUPY}", ""),
        ("pdm", f"[project.optional-dependencies]\ngpu = {CUPY}", " --group=gpu"),
        ("pdm", f"[dependency-groups]\ngpu = {CUPY}", " -dGgpu"),
    ],
)
def test_plan_gives_poetrys_or_pdms_commands_for_a_swap(scene, tool, lists, option):
    prefix = foreign_project(scene, tool, lists)

    assert (
        f"{tool}.lock is not changed, so the next `{tool} install` would undo this. "
        f"To keep it, also run:\n  {tool} remove{option} cupy-cuda13x\n"
        f"  {tool} add{option} 'cupy-cuda12x[all]>=13,<14'\n"
    ) in scene.command("fix", "--dry-run", prefix).stdout


@pytest.mark.parametrize(
    "written, meant",
    [
        ("^0.2.1", ">=0.2.1,<0.3"),
        ("~13.1.2", ">=13.1.2,<13.2"),
        ("13.*", "==13.*"),
        (">=13, <14", ">=13,<14"),
        ("*", ""),
    ],
)
def test_poetrys_own_bounds_are_kept(scene, written, meant):
    table = f"[tool.poetry.dependencies]\ncupy-cuda13x = '{written}'"

    (lock,) = other_locks(scene, foreign_project(scene, "poetry", table))

    assert lock["commands"][-1] == ["poetry", "add", f"cupy-cuda12x{meant}"]


def test_what_poetry_cannot_remove_is_put_in_words(scene):
    prefix = foreign_project(scene, "poetry", f"[project.optional-dependencies]\ngpu = {CUPY}")

    assert other_locks(scene, prefix) == [
        {
            "tool": "poetry",
            "path": str(scene.root / "poetry.lock"),
            "by_hand": "delete cupy-cuda13x from the extras in pyproject.toml",
            "commands": [["poetry", "add", "--optional=gpu", "cupy-cuda12x[all]>=13,<14"]],
        }
    ]


@pytest.mark.parametrize(
    "tool, venv, is_its_own",
    [
        ("poetry", "cache/my-app-x_8Ab-3Q-py3.12", True),
        ("poetry", "cache/my-app-two-x_8Ab-3Q-py3.12", False),
        ("pdm", "cache/{directory}-x_8Ab-3Q-3.12", True),
        ("pdm", "chosen", True),
        ("pdm", "unrelated", False),
    ],
)
def test_environment_that_poetry_or_pdm_keeps_elsewhere(scene, tool, venv, is_its_own):
    venv = venv.format(directory=scene.root.name)
    prefix = foreign_project(scene, tool, f"dependencies = {CUPY}", venv)
    (scene.root / ".pdm-python").write_text(f"{scene.root}/chosen/bin/python\n")
    scene.cwd = scene.root / "src"
    scene.cwd.mkdir()

    removals = [lock["commands"][0] for lock in other_locks(scene, prefix)]

    option = "--directory" if tool == "poetry" else "--project"
    assert removals == [[tool, "remove", option, str(scene.root), "cupy-cuda13x"]] * is_its_own


@pytest.mark.parametrize("locked", [OLD, NEW])
def test_fix_goes_ahead_and_warns_only_of_a_lock_that_would_undo_it(scene, locked):
    shop = Workshop(scene, "uv")
    shop.publish("trainer", symbol=ONLY_IN_NEW)
    shop.install("trainer", f"{RUNTIME}=={OLD}")
    lock = f'[[package]]\nname = "{RUNTIME}"\nversion = "{locked}"\n'
    (shop.project / "poetry.lock").write_text(lock)

    run = shop.fix("--yes")

    shop.assert_cured(run, "trainer")
    assert (f"  poetry add '{RUNTIME}>{OLD}'\n" in run.stdout) == (locked == OLD)
    assert ("poetry" in run.stdout) == (locked == OLD)
