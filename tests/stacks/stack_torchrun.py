"""Two ranks under torchrun, and whether `cudaaudit report` finds the one that differs."""

import json
import socket

import pytest
from support.toolchain import COMMAND

from .builds import built, venv
from .setups import Setup

RANK = """\
import ctypes, torch, torch.distributed as ranks
ranks.init_process_group("gloo")
version = ctypes.c_int()
ctypes.CDLL("libcudart.so.12").cudaRuntimeGetVersion(ctypes.byref(version))
versions = torch.zeros(2, dtype=torch.int64)
versions[ranks.get_rank()] = version.value
ranks.all_reduce(versions)
if ranks.get_rank() == 0:
    print("versions:", versions.tolist())
ranks.destroy_process_group()
"""
PRELOAD_IN_RANK_1 = '[ "$RANK" != 1 ] || export LD_PRELOAD="$0"; exec "$@"'


@pytest.fixture(scope="module")
def env():
    with built("torch", venv) as install:
        yield install


def launch(env, prefix, preload=""):
    """Returns the run, and the ranks' runtime versions as they exchanged them."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    torchrun = [env.root / "bin" / "torchrun", "--nproc-per-node=2", "--no-python"]
    rendezvous = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    rank = ["sh", "-c", PRELOAD_IN_RANK_1, preload, env.python, "-c", RANK]
    setup = Setup(env, GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")
    run = setup.execute(*prefix, *torchrun, *rendezvous, *rank)
    assert run.status == 0, run.stderr
    return run, json.loads(run.stdout.partition("versions:")[2].splitlines()[0])


def traced(directory):
    return [COMMAND, "run", "--trace", directory / "%h-%p.jsonl", "--"]


def report(env, directory):
    return Setup(env).execute(COMMAND, "report", *sorted(directory.glob("*.jsonl")))


def test_ranks_that_agree(env, tmp_path):
    run, versions = launch(env, traced(tmp_path))
    assert versions == [12080, 12080]
    assert "cudaaudit:" not in run.stderr

    summary = report(env, tmp_path)
    assert summary.status == 0, summary.stdout + summary.stderr
    assert "ranks 0-1" in summary.stdout


def test_report_names_the_rank_with_another_runtime(env, cuda_12_9, tmp_path):
    other = cuda_12_9.lib64 / "libcudart.so.12"
    _, versions = launch(env, [], other)
    assert versions == [12080, 12090]

    _, versions = launch(env, traced(tmp_path), other)
    assert versions == [12080, 12090]
    summary = report(env, tmp_path)
    assert summary.status == 1, summary.stdout + summary.stderr
    assert str(other) in summary.stdout.partition("Different in rank 1 ")[2]
