"""The failure that every way of installing must fix, on NVIDIA's real files.

An extension needs a function that came with CUDA 12.5. Its environment has cudart 12.8, but 12.4 is
on LD_LIBRARY_PATH, which the loader searches before the extension's run path.
"""

from support import fetch, installs, standins
from support.toolchain import compile_library

SYMBOL = "cudaGetDriverEntryPointByVersion"
LIBRARIES = "nvidia/cuda_runtime/lib"
IMPORT = """
import ctypes, sysconfig
extension = ctypes.CDLL(sysconfig.get_path("platlib") + "/framework/extension.so")
version = ctypes.c_int()
extension.cudaRuntimeGetVersion(ctypes.byref(version))
print("cudart", version.value)
"""


def old_directory():
    return fetch.wheel("nvidia-cuda-runtime-cu12", "12.4.127") / LIBRARIES


def add_framework(prefix):
    """Puts cudart 12.8 and the extension in an environment."""
    site = next(prefix.glob("lib/python3.*/site-packages"))
    new = fetch.wheel("nvidia-cuda-runtime-cu12", "12.8.90")
    installs.Site(site).add_real(new)
    extension = compile_library(
        f"int {SYMBOL}(); int use(void) {{ return {SYMBOL}(); }}",
        new / LIBRARIES / "libcudart.so.12",
        f"-Wl,-z,now,--enable-new-dtags,-rpath,$ORIGIN/../{LIBRARIES}",
    )
    standins.put(extension, site / "framework/extension.so")


def assert_broken(run):
    assert run.status == 1, run
    assert f"undefined symbol: {SYMBOL}" in run.stderr, run


def assert_fixed(run):
    assert (run.status, run.stdout, run.stderr) == (0, "cudart 12080\n", ""), run


def assert_fixed_by(scene, prefix, *wrapper, **variables):
    """The import fails in this environment, and works under the wrapper and the variables."""
    add_framework(prefix)
    scene.library_path(old_directory())
    program = [prefix / "bin/python", "-c", IMPORT]
    assert_broken(scene.execute(*program))
    assert_fixed(scene.execute(*wrapper, *program, **variables))
