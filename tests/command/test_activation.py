"""cudaaudit enable and disable, with the real activation scripts and shells."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.toolchain import COMMAND, MODULE, tool

AWKWARD = 'it\'s a \\ $(dir) `x` "é"'
SHOW = "printenv LD_AUDIT || echo unset"
STORED = Path(__file__).parent / "stored"


def make(kind, path):
    if kind == "venv":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", path], check=True)
    elif kind == "uv":
        subprocess.run([tool("uv"), "venv", "-q", "--python", sys.executable, path], check=True)
    else:
        (path / "conda-meta").mkdir(parents=True)
    return path


def snapshot(path):
    return {
        file: (file.lstat().st_mode, file.is_file() and not file.is_symlink() and file.read_bytes())
        for file in path.rglob("*")
    }


def cudaaudit(*arguments, command=COMMAND, **details):
    return subprocess.run([command, *arguments], capture_output=True, text=True, **details)


def shell_says(shell, script, cwd, **variables):
    environment = {"PATH": os.environ["PATH"], "HOME": str(cwd), **variables}
    result = subprocess.run(
        [tool(shell), "-c", script], cwd=cwd, env=environment, capture_output=True, text=True
    )
    return result.stdout.splitlines(), result.stderr


def switches(kind, shell):
    """The commands that activate and deactivate ./env."""
    suffix = "fish" if shell == "fish" else "sh"
    if kind == "conda":
        return [
            f"source env/etc/conda/{way}.d/cudaaudit.{suffix}" for way in ("activate", "deactivate")
        ]
    return ["source env/bin/activate" + ".fish" * (shell == "fish"), "deactivate"]


@pytest.fixture
def installed(tmp_path):
    """The command and the module, in a directory whose name needs quoting."""
    home = tmp_path / AWKWARD
    home.mkdir()
    return Path(shutil.copy(COMMAND, home)), Path(shutil.copy(MODULE, home))


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize("kind", ["venv", "uv", "conda"])
@pytest.mark.parametrize("before", [None, "", "other.so"])
def test_activating_adds_the_module_and_deactivating_restores(
    tmp_path, installed, kind, shell, before
):
    command, module = installed
    assert cudaaudit("enable", make(kind, tmp_path / "env"), command=command).returncode == 0
    on, off = switches(kind, shell)
    script = "\n".join([on, SHOW, on, SHOW, off, SHOW, "env | grep _CUDAAUDIT"])

    said, _ = shell_says(
        shell, script, tmp_path, **({} if before is None else {"LD_AUDIT": before})
    )

    active = f"{before}:{module}" if before else str(module)
    assert said == [active, active, "unset" if before is None else before]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_going_straight_from_one_venv_to_another(tmp_path, shell):
    for name in "env", "next":
        cudaaudit("enable", make("venv", tmp_path / name))
    on, off = switches("venv", shell)

    said, _ = shell_says(
        shell, f"{on}; {on.replace('env', 'next')}; {SHOW}; {off}; {SHOW}", tmp_path
    )

    assert said == [str(MODULE), "unset"]


def test_real_conda_activation(tmp_path):
    cudaaudit("enable", make("conda", tmp_path / "env"))
    script = f'eval "$({tool("micromamba")} shell hook -s bash)"; micromamba activate ./env; {SHOW}'

    said, _ = shell_says("bash", f"{script}; micromamba deactivate; {SHOW}", tmp_path)

    assert said == [str(MODULE), "unset"]


def test_module_that_is_already_on_is_left_on(tmp_path):
    cudaaudit("enable", make("venv", tmp_path / "env"))

    script = f"set -eu; source env/bin/activate; {SHOW}; deactivate; {SHOW}"

    assert shell_says("bash", script, tmp_path, LD_AUDIT=str(MODULE)) == ([str(MODULE)] * 2, "")


@pytest.mark.parametrize("kind", ["venv", "uv", "conda"])
def test_twice_is_once_and_disable_undoes_exactly(tmp_path, kind):
    path = make(kind, tmp_path / "my env")
    original = snapshot(path)

    assert cudaaudit("enable", path).stdout.startswith("Enabled")
    once = snapshot(path)
    assert cudaaudit("enable", path).stdout.startswith("Already enabled")
    assert snapshot(path) == once != original
    assert cudaaudit("disable", path).stdout.startswith("Disabled")
    assert cudaaudit("disable", path).stdout.startswith("Already disabled")
    assert snapshot(path) == original


@pytest.mark.parametrize("kind", ["venv", "conda"])
def test_failed_write_leaves_everything_whole(tmp_path, kind):
    path = make(kind, tmp_path / "env")
    original = snapshot(path)
    limit = 300 if kind == "conda" else (path / "bin/activate").stat().st_size + 100

    result = cudaaudit(
        "enable", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )

    assert result.returncode == 2 and "File too large" in result.stderr
    assert snapshot(path) == original


@pytest.mark.parametrize("script", ["export PATH=mine\n", "# >>> cudaaudit >>>\nmine\n"])
def test_script_that_is_not_understood_is_not_touched(tmp_path, script):
    path = make("venv", tmp_path / "env")
    (path / "bin/activate").write_text(script)
    original = snapshot(path)

    result = cudaaudit("enable", path)

    assert result.returncode == 2 and "nothing was changed" in result.stderr
    assert snapshot(path) == original


def test_what_is_no_environment_is_refused(tmp_path):
    result = cudaaudit("enable", tmp_path)

    assert result.returncode == 2 and "neither a venv nor a conda environment" in result.stderr


def test_stale_activation_is_harmless_found_and_mended(scene, installed):
    command, module = installed
    path = make("venv", scene.root / "env")
    cudaaudit("enable", path, command=command)
    module.unlink()
    script = f"source env/bin/activate; {SHOW}"

    said, complaint = shell_says("bash", script, scene.root)
    (finding,) = json.loads(scene.command("check", "--json", path).stdout)["findings"]

    assert said == ["unset"] and "the module has gone" in complaint
    assert (finding["kind"], finding["hint"]) == ("stale_activation", "cudaaudit enable env")
    scene.command(*finding["hint"].split()[1:])
    assert shell_says("bash", script, scene.root) == ([str(MODULE)], "")


def test_hook_of_format_1_is_found_and_removed(scene):
    path = make("conda", scene.root / "env")
    hook = path / "etc/conda/activate.d/cudaaudit.sh"
    hook.parent.mkdir(parents=True)
    hook.write_text((STORED / "hook-1.txt").read_text() + "export MINE=1\n")

    assert "/opt/cudaaudit/lib/cudaaudit.so, which has gone" in scene.command("check", path).stdout
    assert scene.command("disable", path).status == 0
    assert hook.read_text() == "export MINE=1\n"


def test_disable_in_an_active_environment_says_how_to_turn_the_module_off(tmp_path):
    path = make("conda", tmp_path / "env")
    cudaaudit("enable", path)

    result = cudaaudit("disable", path, env={"LD_AUDIT": str(MODULE)})

    assert result.stdout.endswith("in this shell: unset LD_AUDIT\n")


@pytest.mark.parametrize("next_command", ["enable", "disable"])
def test_draft_of_a_killed_enable_is_cleared_away(tmp_path, next_command):
    path = make("venv", tmp_path / "env")
    original = snapshot(path)
    killing = [tool("strace"), "-o/dev/null", "-einject=fsync:signal=KILL:when=2"]

    subprocess.run([*killing, COMMAND, "enable", path])

    assert len(list(path.rglob("*~"))) == 2
    assert cudaaudit(next_command, path).returncode == 0
    assert not list(path.rglob("*~"))
    assert cudaaudit("disable", path).returncode == 0 and snapshot(path) == original


def test_draft_with_the_commands_own_pid_is_no_obstacle(tmp_path):
    path = make("venv", tmp_path / "env")
    script = ': >"$1/bin/activate.$$~"; exec "$0" enable "$1"'

    assert subprocess.run(["sh", "-c", script, COMMAND, path]).returncode == 0
    assert not list(path.rglob("*~"))


def test_interrupted_enable_finishes_its_changes(tmp_path):
    path = make("venv", tmp_path / "env")
    interrupting = [tool("strace"), "-o/dev/null", "-einject=fsync:signal=INT:when=1"]

    assert subprocess.run([*interrupting, COMMAND, "enable", path]).returncode != 0

    assert not list(path.rglob("*~"))
    assert cudaaudit("enable", path).stdout.startswith("Already enabled")
