"""Runs each tool on each environment, and says whether it named the cause or raised an alarm.

The machine has NVIDIA's real libcuda, no network, and a mock of the card, NVML and nvidia-smi.
The patterns that count as naming a cause are model-labelled. Every output is kept in .cache/peers.
"""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from contextlib import nullcontext
from pathlib import Path

from stacks.builds import built, changed, toolkit, venv
from support import fetch
from support.machine import A100, RTX_5070, Machine
from support.scene import Scene
from support.toolchain import CACHE, COMMAND

Case = namedtuple(
    "Case", "base added cause card driver toolkit", defaults=([], None, A100, 595, None)
)
CASES = {
    "torchvision for a later torch": Case("torch-2.9.1", ["torchvision-0.25"], "torchvision"),
    "NCCL downgraded": Case("torch-2.9.1", ["nccl-2.21"], "nccl"),
    "CuPy for another major": Case("torch-2.9.1", ["cupy-cuda13"], "cupy"),
    "CTranslate2 for cuDNN 8": Case("torch-2.9.1", ["ctranslate2-4.4"], r"ctranslate2"),
    "two NCCL wheels": Case("torch-2.14", ["xgboost"], "nccl"),
    "TensorFlow beside torch": Case("tensorflow", ["torch-2.14"], r"tensorflow.*\b12|nvidia-cudnn"),
    "old toolkit on the path": Case("torch-2.5", [], "nvjitlink", toolkit="cuda-12.1"),
    "no code for the card": Case("torch-2.5", [], r"sm_120|12\.0", RTX_5070),
    "driver too old": Case("torch-2.14", [], "driver", A100, 535),
    "torch 2.9": Case("torch-2.9.1"),
    "torch 2.14": Case("torch-2.14"),
    "vLLM": Case("vllm"),
    "TensorFlow": Case("tensorflow"),
    "JAX": Case("jax"),
    "cuDF": Case("cudf"),
}

DRIVERS = {
    535: (lambda: fetch.debian_non_free("libcuda1"), "12.2"),
    595: (lambda: fetch.conda("cuda-compat-impl=595.45.04"), "13.2"),
}

NVIDIA_SMI = """#!/bin/sh
case $1 in
--query-gpu=index,name,uuid*) echo "0, {name}, GPU-0, 16384 MiB, {capability}" ;;
--query-gpu=index,name,memory*) echo "0, {name}, 16384 MiB, {capability}" ;;
-q) echo "<nvidia_smi_log><driver_version>{driver}</driver_version>"
    echo "<cuda_version>{cuda}</cuda_version></nvidia_smi_log>" ;;
*) echo "| NVIDIA-SMI {driver}  Driver Version: {driver}  CUDA Version: {cuda} |" ;;
esac
"""


def peer(name, version, module):
    """How an environment's Python runs a tool that is not installed in it."""
    site = CACHE / "peers" / f"{name}-{version}"
    install = ["uv", "pip", "install", "-q", "--python", sys.executable, "--target", site]
    fetch.once(site, lambda: subprocess.run([*install, f"{name}=={version}"], check=True))
    return [
        "-c",
        f"import sys; sys.path.append('{site}'); from {module} import main; sys.exit(main())",
    ]


def cudaaudit(scene, env):
    run = scene.execute(COMMAND, "check", "--json", env.root)
    return run, [finding["message"] for finding in json.loads(run.stdout)["findings"]]


def env_doctor(scene, env):
    run = scene.execute(
        env.python, *peer("env-doctor", "0.3.5", "env_doctor.cli"), "check", "--json"
    )
    checks = json.loads(run.stdout)["checks"]
    # Its `cuda` and `cudnn` parts ask for a system toolkit, the same for every environment.
    parts = [checks["driver"], checks["python_compat"], *checks["libraries"].values()]
    alarms = [issue for part in parts for issue in part["issues"]]
    fit = checks["compute_compatibility"] or {}
    return run, alarms + ([json.dumps(fit)] if fit.get("status") == "mismatch" else [])


def cuda_doctor(scene, env):
    tool = peer("cuda-doctor", "0.2.0", "cuda_doctor.cli")
    run = scene.execute(env.python, *tool, "diagnose", "--format", "json")
    # It has these two for every environment: torch finds no real GPU, and there is no nvcc.
    issues = [
        i for i in json.loads(run.stdout)["issues"] if i["code"] not in ("TORCH002", "CUDA001")
    ]
    return run, [" ".join([i["title"], *i["evidence"]]) for i in issues if i["severity"] != "INFO"]


def pip_check(scene, env):
    run = scene.execute(sys.executable, "-m", "pip", "--python", env.python, "check")
    return run, run.stdout.splitlines() if run.status else []


TOOLS = [cudaaudit, env_doctor, cuda_doctor, pip_check]


def mock_machine(root, case):
    scene = Scene(root)
    package, cuda = DRIVERS[case.driver]
    libcuda = next(package().rglob(f"libcuda.so.{case.driver}.*"))
    version = libcuda.name.split(".so.")[1]
    machine = Machine(scene, version, [case.card])
    shutil.copyfile(libcuda, machine.system.path / libcuda.name)
    (root / "home").mkdir(exist_ok=True)
    name, capability = case.card
    smi = scene.directory("bin").path / "nvidia-smi"
    smi.write_text(
        NVIDIA_SMI.format(name=name, capability=capability / 10, driver=version, cuda=cuda)
    )
    smi.chmod(0o755)
    scene.variables |= {"PATH": f"{smi.parent}:/usr/bin:/bin", "USER": "user", "LC_ALL": "C.UTF-8"}
    scene.options += ["--unshare-net"]
    return scene


def main(names):
    seconds = {tool: [] for tool in TOOLS}
    (CACHE / "peers").mkdir(parents=True, exist_ok=True)
    we_were_wrong = False
    print("case", *(tool.__name__ for tool in TOOLS), sep=" | ")
    for name in names or CASES:
        case, cells = CASES[name], []
        with (
            built(case.base, venv) as base,
            changed(base, *case.added) as env,
            built(case.toolkit, toolkit) if case.toolkit else nullcontext() as old,
            tempfile.TemporaryDirectory() as root,
        ):
            scene = mock_machine(Path(root), case)
            if old:
                scene.variables |= {"CUDA_HOME": old.root, "LD_LIBRARY_PATH": old.lib64}
            for tool in TOOLS:
                tool(scene, env)
                start = time.monotonic()
                run, alarms = tool(scene, env)
                seconds[tool].append(time.monotonic() - start)
                log = CACHE / "peers" / f"{name}, {tool.__name__}.txt"
                log.write_text("\n".join([*alarms, "", run.stdout, run.stderr]))
                if case.cause:
                    cells.append(
                        "named" if any(re.search(case.cause, a, re.I) for a in alarms) else "missed"
                    )
                else:
                    cells.append("ALARM" if alarms else "quiet")
        we_were_wrong |= cells[TOOLS.index(cudaaudit)] in ("missed", "ALARM")
        print(name, *cells, sep=" | ", flush=True)
    print("median seconds", *(f"{statistics.median(s):.2f}" for s in seconds.values()), sep=" | ")
    return int(we_were_wrong)


sys.exit(main(sys.argv[1:]))
