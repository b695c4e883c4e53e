"""Real installers, killed at random moments. The next `fix` has to bring everything back."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from fix.slow.real_conda import add_user, create, tools  # noqa: F401
from fix.workshop import OLD, RUNTIME, contents_of
from support.toolchain import COMMAND

KILLS = 20


def start_fix(place):
    """Returns once the backup is there, and so as the installer starts."""
    process = subprocess.Popen(
        [COMMAND, "fix", "--yes", place.prefix],
        cwd=place.directory,
        env=place.variables,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    while not (place.prefix / ".cudaaudit-backup/index").exists():
        assert process.poll() is None
        time.sleep(0.001)
    return process


def descendants(pid):
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from [int(child), *descendants(child)]


def kill(process, with_all_children):
    """The second is as when a container or a batch job is ended."""
    for pid in [process.pid, *(descendants(process.pid) if with_all_children else [])]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


@pytest.mark.parametrize("tool", ["pip", "uv", "conda", "micromamba", "pixi"])
def test_nothing_is_lost(place, tools, tool):  # noqa: F811
    # No release has the symbol, so a run that is not killed ends by going back as well.
    if tool in ("pip", "uv"):
        place.must("uv", "venv", "--python", sys.executable, *["--seed"] * (tool == "pip"))
        place.must("uv", "pip", "install", f"{RUNTIME}=={OLD}")
        add_user(place, "cudaNoReleaseHasThis", "$ORIGIN/nvidia/cuda_runtime/lib")
    else:
        create(place, tools, tool, "cuda-cudart=12.4")
        add_user(place, "cudaNoReleaseHasThis")
    before = contents_of(place.directory)
    for _ in "cold", "warm":
        process = start_fix(place)
        started = time.monotonic()
        assert process.wait() == 1
    duration = time.monotonic() - started
    chance = random.Random(tool)
    half_done = set_aside = 0

    for number in range(KILLS):
        process = start_fix(place)
        # An installer thinks for most of its time, so every second kill waits for it to act.
        record = next(place.prefix.glob("conda-meta/cuda-cudart-12.4*"), None)
        record = record or next(place.prefix.glob(f"lib/*/*/*-{OLD}.dist-info"), None)
        while number % 2 and record and record.exists() and process.poll() is None:
            time.sleep(0.001)
        time.sleep(
            chance.random() ** 3 * duration / 4 if number % 2 else chance.random() * duration
        )
        kill(process, with_all_children=number % 4 >= 2)
        half_done += not all(os.path.lexists(place.directory / path) for path in before)

        run = place.fix("--yes")

        assert run.stderr.endswith("All is as it was.\n") and "You have changed" not in run.stderr
        for aside in place.prefix.glob("cudaaudit-set-aside-*"):
            set_aside += sum(path.is_file() for path in aside.rglob("*"))
            shutil.rmtree(aside)
        assert contents_of(place.directory) == before
    print(
        f"{tool}: {half_done} of {KILLS} kills left files missing; {set_aside} files were set aside"
    )
    assert half_done >= KILLS // 4
