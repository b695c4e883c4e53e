"""Real frameworks, broken as their users break them."""

import shutil
import sys

import pytest
from stacks.builds import PINS

TORCH = "torch==2.9.1"
VISION = "import torch, torchvision; torchvision.ops.nms(torch.rand(2, 4), torch.rand(2), 0.5)"


def create(place, manager, *requirements):
    if manager == "uv-project":
        python = f"=={sys.version_info[0]}.{sys.version_info[1]}.*"
        (place.directory / "pyproject.toml").write_text(
            f'[project]\nname = "p"\nversion = "1"\nrequires-python = "{python}"\n'
        )
        place.must("uv", "add", "--python", sys.executable, *requirements)
    else:
        place.must("uv", "venv", "--python", sys.executable, *["--seed"] * (manager == "pip"))
        place.must("uv", "pip", "install", *requirements)


def force(place, *arguments):
    place.must("uv", "pip", "install", "--no-deps", *arguments)


def broken_pins(place):
    lines = place.run("uv", "pip", "check").stderr.splitlines()
    return {line for line in lines if line.startswith("The package")}


def assert_cured(place, code):
    assert not place.works(code)
    before = broken_pins(place)

    assert place.fix("--yes").returncode == 0

    assert place.works(code) and broken_pins(place) <= before and place.has_nothing_to_do()
    if (place.directory / "uv.lock").exists():
        place.must("uv", "sync", "--locked")
        assert place.works(code) and place.has_nothing_to_do()


@pytest.mark.parametrize(
    "manager, version", [("pip", "0.25.0"), ("uv", "0.23.0"), ("uv-project", "0.25.0")]
)
def test_torchvision_for_another_torch(place, manager, version):
    create(place, manager, TORCH, "numpy", "pillow")
    force(place, f"torchvision=={version}")

    assert_cured(place, VISION)


@pytest.mark.parametrize("manager", ["pip", "uv", "uv-project"])
def test_downgraded_nccl(place, manager):
    create(place, manager, TORCH)
    force(place, "nvidia-nccl-cu12==2.21.5")

    assert_cured(place, "import torch")


@pytest.mark.parametrize("manager", ["pip", "uv", "uv-project"])
def test_wheel_whose_files_have_gone(place, manager):
    create(place, manager, TORCH)
    shutil.rmtree(next(place.prefix.glob("lib/*/site-packages/nvidia/cuda_cupti")))

    assert_cured(place, "import torch")


@pytest.mark.parametrize("manager", ["uv", "uv-project"])
def test_ctranslate2_for_another_cudnn(place, manager):
    create(place, manager, TORCH, "ctranslate2==4.4.0", "setuptools<81")
    # Its own cuDNN is a front that opens the rest by name, at the first use of a GPU.
    code = """
import ctypes, glob, torch, ctranslate2
for file in glob.glob(ctranslate2.__path__[0] + ".libs/libcudnn*"):
    ctypes.CDLL("libcudnn_ops_infer.so.8" if ".so.8" in file else "libcudnn_ops.so.9")
assert torch.backends.cudnn.version() // 10000 == 9
"""
    assert_cured(place, code)


@pytest.mark.parametrize("manager", ["uv", "uv-project"])
def test_two_nccl_wheels_that_own_one_file(place, manager):
    create(place, manager, "torch==2.14.0", "xgboost==3.2.0")
    # Which of the two is written last is a matter of chance.
    force(place, "--reinstall", "nvidia-nccl-cu12==2.32.7")
    code = """
import ctypes, torch, xgboost
version = ctypes.c_int()
ctypes.CDLL("libnccl.so.2").ncclGetVersion(ctypes.byref(version))
assert version.value == 23007, version
"""
    assert_cured(place, code)


def test_tensorflow_and_torch_of_two_majors(place):
    create(place, "uv", "--no-deps", "-r", PINS / "tensorflow.txt")
    force(place, "-r", PINS / "torch-2.14.txt")
    before = place.must("uv", "pip", "freeze")

    run = place.fix("--yes")

    left = run.stdout.partition("Left to you:")[2]
    assert run.returncode == 1 and "tensorflow 2.22" in left and "torch 2.14" in left
    assert place.must("uv", "pip", "freeze") == before


def test_cupy_for_another_major_in_two_of_a_projects_lists(place):
    create(place, "uv-project", TORCH, "cupy-cuda13x==13.6.0")
    place.must("uv", "add", "--dev", "cupy-cuda13x")

    assert_cured(place, "import torch, cupy; assert cupy.cuda.nvrtc.getVersion()[0] == 12")

    assert (place.directory / "pyproject.toml").read_text().count("cupy-cuda12x") == 2
