"""Runs the benchmarks, and exits 1 if one misses its target."""

import os
import sys
import tempfile
from pathlib import Path

from . import attaching, checking, costs, fixing, growth, start_up

BENCHMARKS = {
    job.__name__: job
    for part in (costs, growth, start_up, attaching, checking, fixing)
    for job in part.BENCHMARKS
}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    missed = 0
    for name in names or BENCHMARKS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            for text, holds in BENCHMARKS[name](Path(directory)):
                print(
                    f"  {'     ' if holds is None else 'ok   ' if holds else 'MISS '}{text}",
                    flush=True,
                )
                missed += holds is False
    return int(missed > 0)


sys.exit(main(sys.argv[1:]))
