"""Where the product is, and how test programs are compiled and started.

CUDAAUDIT_TEST_BUILD     the build directory (default: build)
CUDAAUDIT_TEST_CC        the compiler, with any flags (default: cc)
CUDAAUDIT_TEST_LDFLAGS   more flags for linking programs
CUDAAUDIT_TEST_LAUNCHER  a command to start programs with, such as an emulator
"""

import hashlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CACHE = (ROOT / ".cache").resolve()
BUILD = Path(os.environ.get("CUDAAUDIT_TEST_BUILD", ROOT / "build")).resolve()
MODULE = BUILD / "cudaaudit.so"
COMMAND = BUILD / "cudaaudit"
CC = shlex.split(os.environ.get("CUDAAUDIT_TEST_CC", "cc"))
LDFLAGS = shlex.split(os.environ.get("CUDAAUDIT_TEST_LDFLAGS", ""))
LAUNCHER = shlex.split(os.environ.get("CUDAAUDIT_TEST_LAUNCHER", ""))


def compile_c(source, *flags, version_script=None):
    """Compiles C text, once for all tests, and returns the file. Copy it before use."""
    flags = [str(flag) for flag in flags]
    key = hashlib.sha256(repr((CC, source, flags, version_script)).encode()).hexdigest()[:24]
    output = CACHE / "compiled" / key
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        unfinished = output.with_suffix(f".{os.getpid()}")
        script = output.with_suffix(f".{os.getpid()}.map")
        if version_script:
            script.write_text(version_script)
            flags.append(f"-Wl,--version-script={script}")
        command = [*CC, "-w", "-o", unfinished, "-xc", "-", "-xnone", "-Wl,--no-as-needed", *flags]
        subprocess.run(command, input=source, text=True, check=True)
        script.unlink(missing_ok=True)
        unfinished.rename(output)
    return output


def compile_library(source, *flags, version_script=None):
    return compile_c(source, "-shared", "-fPIC", *flags, version_script=version_script)


def compile_program(source, *flags):
    return compile_c(source, *flags, "-ldl", "-pthread", *LDFLAGS)


def tool(name):
    """A program of the machine's, or the test is skipped."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")
