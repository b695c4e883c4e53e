"""cuda-pathfinder in a conda environment whose CUDA major differs from the system toolkit's."""

import pytest

from .builds import built, conda, packages
from .setups import Setup

LIBRARIES = ("nvrtc", "nvJitLink", "cudart")
LOAD = f"""\
from cuda.pathfinder import load_nvidia_dynamic_lib
paths = [load_nvidia_dynamic_lib(name).abs_path for name in {LIBRARIES}]
nvrtc = ctypes.CDLL(paths[0])
program, major, minor = ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void k() {{}}", b"k.cu", 0, None, None)
assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0
nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
print(f"{{major.value}}.{{minor.value}}")
"""
LOAD_NVVM = """\
from cuda.pathfinder import load_nvidia_dynamic_lib
load_nvidia_dynamic_lib("nvvm")
"""
OTHER_MAJOR = {"conda-12.9": "cuda_13_0", "conda-13.0": "cuda_12_1"}

# 1.1.0 tries the oldest major first and ignores activation. 1.10.2 tries the newest first, and
# looks in the environment before that only when it is activated.
TAKES_THE_TOOLKITS = {
    ("pathfinder-1.1.0", "conda-13.0", False),
    ("pathfinder-1.1.0", "conda-13.0", True),
    ("pathfinder-1.10.2", "conda-12.9", False),
}

activated_or_not = pytest.mark.parametrize("activated", [False, True], ids=["inactive", "active"])


@pytest.fixture(scope="module", params=OTHER_MAJOR)
def env(request):
    with built(request.param, conda) as install:
        yield install


@pytest.fixture(params=["pathfinder-1.1.0", "pathfinder-1.10.2"])
def pathfinder(request):
    with built(request.param, packages) as install:
        yield install


def set_up(env, toolkit, pathfinder, activated):
    activation = {"CONDA_PREFIX": env.root} if activated else {}
    return Setup(env, toolkit, cached=True, PYTHONPATH=pathfinder.root, **activation)


def test_healthy_load_is_unchanged(env, pathfinder):
    audited = set_up(env, None, pathfinder, activated=True).assert_unchanged(LOAD, *LIBRARIES)
    audited.assert_all_from_environment(*LIBRARIES, "nvrtc-builtins")
    assert audited.stdout == env.name.removeprefix("conda-")


@activated_or_not
def test_toolkit_of_the_other_major(env, pathfinder, activated, request):
    setup = set_up(env, request.getfixturevalue(OTHER_MAJOR[env.name]), pathfinder, activated)
    source = "toolkit" if (pathfinder.name, env.name, activated) in TAKES_THE_TOOLKITS else "env"
    plain = setup.plain(LOAD)
    assert [plain.sources[name] for name in LIBRARIES] == [[source]] * len(LIBRARIES)

    audited = setup.audited(LOAD)
    audited.assert_all_from_environment(*LIBRARIES, "nvrtc-builtins")
    assert audited.stdout == env.name.removeprefix("conda-")


def test_nvvm_whose_soname_is_the_same_in_every_major(env, pathfinder, cuda_13_0):
    setup = set_up(env, cuda_13_0, pathfinder, activated=False)
    assert setup.plain(LOAD_NVVM).sources == {"nvvm": ["toolkit"]}
    setup.audited(LOAD_NVVM).assert_all_from_environment("nvvm")


def test_check_is_clean_when_healthy(env):
    Setup(env).check().assert_clean()


def test_check_names_the_other_major(env, request):
    toolkit = request.getfixturevalue(OTHER_MAJOR[env.name])
    Setup(env, toolkit, cached=True).check().assert_names("toolkit", *LIBRARIES)
