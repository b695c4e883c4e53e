"""Two ranks under Open MPI's mpirun, in a network namespace that has only loopback."""

import shutil

import pytest
from install import old_cudart
from support.toolchain import COMMAND

PROGRAM = "import ctypes; ctypes.CDLL('libcudart.so.12')"


@pytest.fixture
def job(scene, venv):
    """Runs a job whose rank 1 gets these mpirun options, and returns the report on it."""
    mpirun = shutil.which("mpirun.openmpi")
    if not mpirun:
        pytest.skip("Debian's openmpi-bin is not installed")
    old_cudart.add_framework(venv)
    scene.library_path(old_cudart.old_directory())
    shutil.copy("/etc/passwd", scene.etc("passwd"))
    scene.etc("hosts").write_text("127.0.0.1 localhost\n")
    scene.options += ["--unshare-net"]

    def job(*options):
        rank = [COMMAND, "run", "--trace", "%h-%p.jsonl", "--", venv / "bin/python", "-c", PROGRAM]
        run = scene.execute(
            *(mpirun, "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated"),
            *("-np", "1", *rank, ":", "-np", "1", *options, *rank),
            TMPDIR=scene.root,
        )
        assert run.status == 0, run
        traces = sorted(scene.root.glob("*.jsonl"))
        assert len(traces) == 2
        return scene.command("report", *traces)

    return job


def test_ranks_that_agree_are_no_finding(job):
    report = job()
    assert report.status == 0, report
    assert "12.8.90" in report.stdout


def test_the_report_names_the_rank_with_another_library(job):
    report = job("-x", f"LD_PRELOAD={old_cudart.old_directory()}/libcudart.so.12")
    assert report.status == 1, report
    difference = report.stdout.partition("Different in ")[2].splitlines()
    assert difference[0].startswith("rank 1 "), report
    assert difference[1].split()[:3] == ["+", "libcudart.so.12", "12.4.127"]
