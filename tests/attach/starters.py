"""Every way to start a Python, none with activation, on NVIDIA's real cudart."""

import os
import shutil
import zipfile

from attach.kit import SOURCES
from install import old_cudart
from support.standins import put
from support.toolchain import compile_program

WORK = f"""
import ctypes, os
def work():
    try:
        extension = ctypes.CDLL(os.path.dirname(__file__) + "/framework/extension.so")
    except OSError as error:
        assert "{old_cudart.SYMBOL}" in str(error)
        return print("cudart too old", flush=True)
    version = ctypes.c_int()
    extension.cudaRuntimeGetVersion(ctypes.byref(version))
    print("cudart", version.value, flush=True)
"""
CODE = "import work; work.work()"
SPAWN = """import multiprocessing, work
if __name__ == "__main__":
    child = multiprocessing.get_context("spawn").Process(target=work.work)
    child.start(); child.join()
"""
SHARED_LIBRARY = """import sysconfig as s
print(s.get_config_var("LIBDIR") + "/libpython" + s.get_config_var("LDVERSION") + ".so.1.0")"""


def extra_wheel(directory):
    path = directory / "extra-1.0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"extra-1.0.dist-info/{name}", text)
        wheel.writestr("extra.py", "")
    return path


def commands_for(environment):
    root, python = environment.scene.root, environment.python
    script = environment.path / "bin/train"
    script.write_text(f"#!{python}\n{CODE}\n")
    script.chmod(0o755)
    (root / "test_work.py").write_text(f"def test_it():\n    {CODE}\n")
    (root / "spawn.py").write_text(SPAWN)
    uv = [shutil.which("uv"), "run", "-q", "--offline", "--no-project", "--python", python]
    commands = {
        "python": [python, "-c", CODE],
        "python -I": [python, "-I", "-c", CODE],
        "uv run": [*uv, "python", "-c", CODE],
        "uv run --with": [
            *uv,
            "--with",
            extra_wheel(root),
            "python",
            "-c",
            f"import extra; {CODE}",
        ],
        "console script": [script],
        "pytest": [python, "-m", "pytest", "-qrP", "-pno:cacheprovider", "test_work.py"],
        "spawn": [python, "spawn.py"],
        "kernel": [python, SOURCES / "notebook.py", CODE],
    }
    library = environment.run(SHARED_LIBRARY).stdout.strip()
    if os.path.exists(library):
        embedder = put(compile_program((SOURCES / "embedder.c").read_text()), root / "host/server")
        commands["embedded"] = [embedder, library, python, CODE]
    return commands


def assert_each_is_fixed(environment):
    """Returns the names of the ways that were tried."""
    scene = environment.scene
    old_cudart.add_framework(environment.path)
    (environment.site.path / "work.py").write_text(WORK)
    scene.library_path(old_cudart.old_directory())
    commands = commands_for(environment)

    def failing(expected):
        runs = {name: scene.execute(*command) for name, command in commands.items()}
        return {name: run for name, run in runs.items() if run.status or expected not in run.stdout}

    assert failing("cudart too old") == {}
    environment.enable()
    assert failing("cudart 12080") == {}
    return list(commands)
