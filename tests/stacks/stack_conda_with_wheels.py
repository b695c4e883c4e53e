"""conda's CUDA 12.9, to which pip has added packages for the system's CUDA 13."""

from .builds import PINS, built, conda, install_wheels
from .setups import Setup

COMPILE = """\
from cuda.bindings import nvrtc
_, program = nvrtc.nvrtcCreateProgram(b"__global__ void k() {}", b"k.cu", 0, [], [])
(error,) = nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=sm_110"])
print(nvrtc.nvrtcVersion()[1], error.name)
"""


def test_compile_for_the_wheels_major_works_as_without_the_module(cuda_13_0, tmp_path):
    with built("conda-12.9", conda) as env:
        install_wheels(PINS / "cuda-13-users.txt", env.python, "--target", str(tmp_path))
        setup = Setup(env, cuda_13_0, cached=True, PYTHONPATH=tmp_path)

        plain, audited = setup.plain(COMPILE), setup.audited(COMPILE)

    audited.assert_quiet_success()
    assert plain.stdout == audited.stdout == "13 NVRTC_SUCCESS"
    assert plain.sources["nvrtc"] == audited.sources["nvrtc"] == ["toolkit"]
