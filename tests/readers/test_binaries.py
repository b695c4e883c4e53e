"""GPU code, static runtimes and the names of libraries, in real wheels and in stand-ins."""

import platform

import pytest
from readers.asking import ask, images_by_cuobjdump, images_by_reader
from support import fetch
from support.machine import gpu_code
from support.toolchain import compile_library

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the wheels are x86-64's")

NVJPEG = [
    ("nvidia-nvjpeg-cu11", "11.9.0.86", "11.8"),
    ("nvidia-nvjpeg-cu12", "12.3.5.92", "12.8"),
    ("nvidia-nvjpeg", "13.0.1.86", "13.0"),
]


def nvjpeg(name, version):
    return next(fetch.wheel(name, version).rglob("libnvjpeg.so.*"))


@pytest.mark.parametrize("name, version, cuda", NVJPEG)
def test_static_runtime_of_a_real_library(name, version, cuda):
    assert ask([("runtime", nvjpeg(name, version))]) == [cuda]


# cuobjdump 13 will not read a file that has code for sm_35, as CUDA 11's do.
@pytest.mark.parametrize("name, version, _", NVJPEG[1:])
def test_gpu_code_of_a_real_library(name, version, _):
    library = nvjpeg(name, version)
    cuobjdump = fetch.conda("cuda-cuobjdump=13.0.85") / "bin/cuobjdump"

    images = images_by_reader(library)

    assert len(images) > 5 and images == images_by_cuobjdump(cuobjdump, library)


def test_file_with_no_gpu_code_and_no_runtime():
    nvrtc = next(fetch.wheel("nvidia-cuda-nvrtc-cu12", "12.8.93").rglob("libnvrtc.so.12"))

    assert ask([("gpu", nvrtc), ("runtime", nvrtc), ("gpu", __file__)]) == ["", "", ""]


def test_suffixes_and_ptx_versions():
    library = compile_library(gpu_code("sm_90a", "sm_100f", "sm_80", "sm_80", "compute_80"))

    assert ask([("gpu", library)]) == ["sm_90a:0:1 sm_100f:0:1 sm_80:0:2 compute_80:87:1 "]


def test_container_that_overruns_its_section_is_damaged(tmp_path):
    data = bytearray(compile_library(gpu_code("sm_80")).read_bytes())
    data[data.index(b"\x50\xed\x55\xba") + 10] = 1
    (tmp_path / "cut.so").write_bytes(data)

    assert ask([("gpu", tmp_path / "cut.so")]) == ["damaged"]


@pytest.mark.parametrize("padding", [0, *range(128 * 1024 - 24, 128 * 1024 + 2, 5)])
def test_names_are_found_wherever_a_read_ends(padding):
    text = r"libcublas.so.12\0cannot open libcufft.so.11\0libcudnn.so.%d\0libnccl.so"
    library = compile_library(f'const char text[{padding} + 80] = "{text}";')

    assert sorted(ask([("names", library)])[0].split()) == ["libcublas.so.12", "libnccl.so"]
