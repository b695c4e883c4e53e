"""When `fix` asks, and when it changes nothing."""

import fcntl
import os
import pty
import shutil
import subprocess

import pytest
from fix.workshop import CUDART, NEW, OLD, RUNTIME
from support import standins
from support.machine import Machine
from support.toolchain import COMMAND

with_uv = pytest.mark.parametrize("shop", ["uv"], indirect=True)


def refusal(shop, *arguments, status=1, **variables):
    before = shop.contents()
    run = shop.fix(*arguments, **variables)
    assert (run.status, shop.contents()) == (status, before), run
    return run


def test_dry_run_shows_the_installers_own_changes(shop):
    shop.publish("trainer")
    shop.install("trainer")

    run = refusal(shop, "--dry-run", "--yes")

    assert f"-> install {RUNTIME}" in run.stdout and NEW in run.stderr


@with_uv
def test_without_a_terminal_it_does_not_ask(outdated):
    assert refusal(outdated).stderr.endswith("nothing was changed\n  hint: add --yes\n")


@with_uv
@pytest.mark.parametrize(
    "answer, status", [("y\n", 0), ("n\n", 1), ("\n", 1), ("yes no\n", 1), ("\4", 1)]
)
def test_answer_at_a_terminal(outdated, answer, status):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    command = [*outdated.scene._isolation(), COMMAND, "fix", outdated.venv]
    with subprocess.Popen(command, env=outdated.scene.variables, **streams) as process:
        os.close(theirs)
        screen = b""
        while not screen.endswith(b"Go ahead? [y/N] "):
            screen += os.read(ours, 4096)
        os.write(ours, answer.encode())
    os.close(ours)

    assert (process.returncode, outdated.versions()[RUNTIME]) == (status, OLD if status else NEW)


@with_uv
def test_json_gives_the_plan_and_changes_nothing_without_yes(outdated):
    before = outdated.contents()

    plan = outdated.plan()

    assert outdated.contents() == before
    assert (plan["v"], plan["installer"], plan["result"]) == (1, "uv", "planned")
    assert [(step["package"], step["findings"]) for step in plan["steps"]] == [(RUNTIME, [0])]
    assert plan["commands"][0][:3] == ["uv", "pip", "install"] and NEW in plan["dry_run"]
    assert len(plan["findings"]) == len(plan["remaining"]) == 1
    done = outdated.plan("--yes")
    assert (done["result"], done["remaining"]) == ("applied", [])


def test_index_out_of_reach(shop):
    shop.publish("trainer")
    shop.install("trainer")
    shutil.rmtree(shop.wheels)

    run = refusal(shop, "--yes")

    assert "dry run failed, with status" in run.stderr and "nothing was changed" in run.stderr


@with_uv
def test_no_installer(outdated):
    run = refusal(outdated, "--yes", PATH="/nowhere")

    assert "uv is needed to change this environment, and is not on PATH" in run.stderr


@with_uv
def test_installer_is_not_taken_from_the_working_directory(outdated):
    (outdated.project / "uv").symlink_to(outdated.tools / "uv")

    assert "is not on PATH" in refusal(outdated, "--yes", PATH=":/nowhere").stderr


@with_uv
def test_read_only_environment(outdated):
    outdated.scene.needs_isolation = True
    outdated.scene.options += ["--ro-bind", outdated.venv, outdated.venv]

    assert "Read-only file system; nothing was changed" in refusal(outdated, "--yes").stderr


@with_uv
def test_another_fix_at_work(outdated):
    directory = os.open(outdated.venv, os.O_RDONLY)
    fcntl.flock(directory, fcntl.LOCK_EX)

    assert "another fix is at work" in refusal(outdated, "--yes", status=2).stderr
    os.close(directory)


def test_wheel_from_a_file_is_not_fetched_by_its_name(shop):
    shop.publish("trainer", requires=[RUNTIME])
    if shop.manager == "uv-project":
        shop.uv("lock")
    shop.force("trainer", *shop.wheels.glob(f"*-{OLD}-*"))
    (shop.site / CUDART).unlink()

    assert f"{RUNTIME} {OLD}, which came from a file or a URL" in refusal(shop, "--yes").stdout


@with_uv
@pytest.mark.parametrize("version", ["1;touch x", "1 @ file:x", "1.whl", "$(touch x)", "1\x1b[2J"])
def test_version_that_is_not_plain(shop, version):
    shop.publish("trainer", requires=[RUNTIME])
    shop.install("trainer")
    (shop.site / CUDART).unlink()
    (metadata,) = shop.site.glob("nvidia*.dist-info")
    metadata.rename(metadata.with_name(f"nvidia_cuda_runtime_cu12-{version}.dist-info"))

    run = refusal(shop, "--yes")

    assert "is not a plain name and version" in run.stdout and "\x1b" not in run.stdout
    assert shop.plan()["commands"] == []


def test_externally_managed_python(scene):
    python = standins.program(scene.root / "os/bin/python3.12")
    standins.extension(scene.root / "os/lib/python3.12/site-packages/a/a.so", ["libcudart.so.12"])
    (scene.root / "os/lib/python3.12/EXTERNALLY-MANAGED").touch()

    run = scene.command("fix", "--yes", python)

    assert (run.status, "is externally managed; nothing was changed" in run.stderr) == (1, True)


def test_driver_is_left_to_the_user(scene):
    venv = scene.venv()
    cudart = venv.site.add("libcudart.so.13", "13.0.96", cuda=13)
    standins.extension(venv.site.path / "a/a.so", [cudart.name], runpath=cudart.parent)
    Machine(scene, kernel="550.54.15")

    run = scene.command("fix", "--yes", venv.path)

    assert run.status == 1 and run.stdout.startswith("Left to you:\n"), run
    assert "550" in run.stdout and run.stdout.endswith("venv: nothing that fix can do\n")
