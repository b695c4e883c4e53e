import re
import subprocess
import sys

from support.toolchain import ROOT


def test_the_loader_tests_pass_with_the_module_attached(tmp_path):
    command = [sys.executable, "-m", "pytest", "-p", "matrix.attached", "--basetemp", tmp_path]

    run = subprocess.run([*command, "tests/loader"], cwd=ROOT, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 150
