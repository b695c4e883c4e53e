"""A pytest plug-in: ends the output with the machine, and what really ran on its GPU."""

import platform
import subprocess

from support.toolchain import COMMAND, ROOT

NO_GPU = 77
outcomes = {}


def first_lines(*command):
    try:
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return "unknown"
    return "; ".join(result.stdout.splitlines()) if result.returncode == 0 else "unknown"


def pytest_runtest_logreport(report):
    name = report.nodeid.partition("::")[2]
    if report.failed:
        outcomes[name] = "FAILED"
    elif report.skipped:
        outcomes[name] = report.longrepr[2].replace("Skipped", "skipped")
    elif report.when == "call":
        used = dict(report.user_properties).get("on a GPU")
        outcomes[name] = "passed on a GPU" if used else "passed, but found no GPU to use"


def pytest_sessionfinish(session):
    if not session.exitstatus and "passed on a GPU" not in outcomes.values():
        session.exitstatus = NO_GPU


def pytest_terminal_summary(terminalreporter):
    query = "--query-gpu=name,compute_cap,driver_version"
    commit = first_lines("git", "describe", "--always", "--dirty")
    lines = [
        f"{first_lines(COMMAND, '--version')}, commit {commit}",
        f"Linux {platform.release()}, {platform.machine()}, {' '.join(platform.libc_ver())}",
        f"GPU, capability, driver: {first_lines('nvidia-smi', query, '--format=csv,noheader')}",
        *(f"{name}: {outcome}" for name, outcome in outcomes.items()),
    ]
    terminalreporter.section("to paste into a report")
    terminalreporter.write_line("\n".join(["```", *lines, "```"]))
