"""What users stored with a release still opens, whole: policies, traces, hooks and backups."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from attach import kit
from fix import workshop
from promises.comparing import CUDART, assert_holds, outdated_project, troubled_venv
from support.toolchain import COMMAND, MODULE


def test_policies_mean_what_they_did(scene, released):
    venv = troubled_venv(scene)
    for soname, version in ("libnccl.so.2", "2.27.5"), ("libcudnn.so.9", "9.1.0"):
        venv.site.add(soname, version)
    assert scene.execute(released.command, "init", venv.path).status == 0
    manual = (released.source / "docs/policy.md").read_text().split("```yaml\n")[1].split("```")[0]
    (scene.root / "manual.yaml").write_text(manual)
    policies = [*scene.root.glob("*.yaml"), *(released.source / "examples/policies").iterdir()]
    assert len(policies) == 5

    for policy in policies:
        for library in "cudart", "nccl", "cudnn", "cupti":
            words = "explain", "--json", "--policy", policy, library, venv.path
            old, new = (scene.execute(command, *words) for command in (released.command, COMMAND))
            assert (new.status, new.stderr) == (old.status, "")
            assert_holds(json.loads(new.stdout), json.loads(old.stdout))


def test_traces_are_reported_as_they_were(scene, released):
    venv = troubled_venv(scene)
    for rank, first in enumerate([CUDART, CUDART, venv.old]):
        variables = {"RANK": rank, "CUDAAUDIT_MODE": "observe" if rank == 2 else "enforce"}
        steps = f"open {first}", f"open {venv.cudart}", f"open {venv.framework}"
        scene.audited(
            venv.python, *steps, LD_AUDIT=released.module, CUDAAUDIT_TRACE="kept", **variables
        )

    old, new = (scene.execute(c, "report", "--json", "kept") for c in (released.command, COMMAND))

    assert (new.status, new.stderr) == (old.status, "") == (1, "")
    assert len(json.loads(old.stdout)["events"]) >= 3
    assert_holds(json.loads(new.stdout), json.loads(old.stdout))


@pytest.mark.parametrize("kind", ["venv", "conda"])
@pytest.mark.parametrize("upgraded", [False, True])
def test_hooks_are_seen_upgraded_and_undone(scene, released, kind, upgraded):
    prefix = scene.root / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    script = prefix / "bin/activate"
    if kind == "conda":
        (prefix / "pyvenv.cfg").unlink()
        (prefix / "conda-meta").mkdir()
        script = prefix / "etc/conda/activate.d/cudaaudit.sh"

    def files():
        return {f: f.read_bytes() for f in prefix.rglob("*") if f.is_file() and not f.is_symlink()}

    def activated():
        return scene.execute("/bin/bash", "-c", f'. {script}; echo "$LD_AUDIT"').stdout.strip()

    before = files()
    assert scene.execute(released.command, "enable", prefix).status == 0
    status = json.loads(scene.command("status", "--json", prefix).stdout)
    assert status["activation"]["module"] == activated() == str(released.module)
    if upgraded:
        assert scene.command("enable", prefix).status == 0
        assert activated() == str(MODULE)

    assert scene.command("disable", prefix).status == 0
    assert files() == before


def test_pythons_hook_and_its_calibration_serve_an_upgraded_module(scene, recent):
    venv = kit.venv(scene)
    wheel = venv.site.add(CUDART, "12.8.90")
    scene.on_library_path().add(CUDART, "12.4.127")
    shutil.copy(recent.command, venv.command)
    shutil.copy(recent.module, venv.module)
    old = venv.enable().status()
    hook = venv.hook.read_text()

    venv.install()

    load = f"import ctypes; ctypes.CDLL('{CUDART}')"
    tracing = "strace", "-fqq", "-etrace=execve"
    run = scene.execute(*tracing, venv.python, "-c", load, CUDAAUDIT_TRACE=scene.root / ".trace")
    assert [event["path"] for event in run.events_of("load")] == [str(wheel)]
    # With no use for the stored calibration, it would have started a child to measure again.
    assert run.stderr.count("execve(") == 1
    new = venv.status()
    assert_holds(new, old)
    assert (new["means"], new["hint"], venv.hook.read_text()) == ("python", None, hook)


@pytest.mark.parametrize("manager", workshop.MANAGERS)
def test_backup_of_a_killed_fix_is_restored(scene, recent, manager):
    shop = outdated_project(scene, manager)
    before = shop.contents()
    trap = shop.trap(workshop.CUDART, signal.SIGKILL)
    scene.execute(recent.command, "fix", "--yes", shop.venv, **trap)
    backup = shop.venv / ".cudaaudit-backup"
    assert (backup / "index").exists() and not (shop.site / workshop.CUDART).exists()
    # With no wheels to install, all that it can do is go back.
    away = shop.wheels.rename(scene.root / "away")

    run = shop.fix("--yes")

    after = {name: file for name, file in shop.contents().items() if "set-aside" not in name}
    assert after == before, run
    away.rename(shop.wheels)
    assert shop.fix("--yes").status == 0 and shop.imports("trainer")
