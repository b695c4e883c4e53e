"""Exits and forks beside a loading thread. CUDAAUDIT_RACE_ROUNDS=10000 makes it a long run."""

import os
from collections import namedtuple

import pytest
from faults.building import install
from support.toolchain import MODULE, compile_library

NCCL = "libnccl.so.2"
ROUNDS = int(os.environ.get("CUDAAUDIT_RACE_ROUNDS", 500))
EMPTY_AUDITOR = """unsigned la_version(unsigned offered) { return offered; }
    char *la_objsearch(char *name) { return name; }
    int la_objopen(void) { return 0; } int la_objclose(void) { return 0; }
    void la_activity(void) {}"""
# As real libraries do, it leaves the other thread time to go on while objects are being closed.
SLOW_TO_END = "int usleep(); __attribute__((destructor)) static void end(void) { usleep(500); }"
Endings = namedtuple("Endings", "well wrong_file crashed glibc_gave_up")


@pytest.mark.parametrize("how", ["exit", "fork"])
def test_no_worse_than_an_empty_auditor(scene, how):
    venv = scene.venv()
    own = venv.site.add(NCCL, "2.21.5")
    forbidden = scene.on_library_path().add(NCCL, "2.27.5").with_name(NCCL)
    scene.policy("forbid: system")
    program = install("race", venv.path)

    scene.variables["LD_PRELOAD"] = compile_library(SLOW_TO_END)

    def race(auditor, wanted):
        run = scene.execute(program, how, str(ROUNDS), NCCL, wanted, LD_AUDIT=auditor)
        return Endings(*map(int, run.stdout.split()))

    empty = race(compile_library(EMPTY_AUDITOR, "-nostdlib"), forbidden)
    ours = race(MODULE, own)

    print(f"{how}: empty auditor {empty}; module {ours}")
    assert empty.well and ours.well
    assert (ours.crashed, ours.wrong_file) == (0, 0), (empty, ours)
