"""NVIDIA's real stub and forward-compatibility drivers. With no GPU a real driver's cuInit gives
CUDA_ERROR_NO_DEVICE, and a stub's CUDA_ERROR_STUB_LIBRARY."""

import platform

import pytest
from support import fetch

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="pinned for x86-64")

STUB_ERROR = "34"
OLDER, NEWER = "575.57.08", "595.45.04"


def driver(version):
    return next(fetch.conda(f"cuda-compat-impl={version}").rglob(f"libcuda.so.{version}"))


@pytest.fixture
def stub():
    return next(fetch.conda("cuda-driver-dev_linux-64=13.1.80").rglob("stubs/libcuda.so"))


def probe(scene):
    source = "int cuInit(unsigned); int start(void) { return cuInit(0); }"
    return scene.program(), scene.extension("user.so", source=source)


@pytest.mark.parametrize("name", ["libcuda.so", "libcuda.so.1"])
def test_stub_gives_way_to_a_real_driver(scene, stub, name):
    real = driver(NEWER)
    (scene.on_library_path("link").path / name).symlink_to(stub)
    (scene.on_library_path().path / "libcuda.so.1").symlink_to(real)
    app, user = probe(scene)

    bare, audited = scene.both(app, f"global {name}", f"open {user}", "call start")

    assert (bare.loaded("cuda"), bare.steps[-1]) == ([stub], STUB_ERROR)
    assert audited.loaded("cuda") == [real] and audited.steps[-1] != STUB_ERROR


def test_stub_stays_where_there_is_no_driver(scene, stub):
    scene.library_path(stub.parent)

    bare, audited = scene.both(scene.program(), "open libcuda.so")

    assert bare.loaded("cuda") == audited.loaded("cuda") == [stub]


@pytest.mark.parametrize("kernel, winner", [(NEWER, NEWER), ("535.104.05", OLDER)])
def test_compatibility_driver_is_used_only_if_newer_than_the_kernels(scene, kernel, winner):
    scene.library_path(driver(OLDER).parent, driver(NEWER).parent)
    scene.kernel_driver(kernel)

    bare, audited = scene.both(
        scene.program(), "open libcuda.so.1", "open libnvidia-ptxjitcompiler.so.1"
    )

    def versions(run):
        files = run.loaded("cuda") + run.loaded("nvidia-ptxjitcompiler")
        return [file.name.split(".so.")[1] for file in files]

    assert (versions(bare), versions(audited)) == ([OLDER] * 2, [winner] * 2)
