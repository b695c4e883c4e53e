"""Runs each cmocka program."""

import subprocess
from pathlib import Path

import pytest
from support.toolchain import BUILD


@pytest.mark.parametrize("name", sorted(c.stem for c in Path(__file__).parent.glob("test_*.c")))
def test_cmocka_program(name):
    result = subprocess.run([BUILD / "tests/unit" / name], capture_output=True, text=True)

    assert result.returncode == 0 and "PASSED" in result.stderr, result.stdout + result.stderr
