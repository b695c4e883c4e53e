"""PyTorch 2.9.0 in a running Jupyter kernel, with a CUDA 12.1 toolkit on LD_LIBRARY_PATH."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path

import pytest
from attach.kit import Environment
from support.standins import put
from support.toolchain import compile_library

from .builds import built, venv

EXTENSION = """#include <Python.h>
int SYMBOL();
void *imported = SYMBOL;
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "extension"};
PyObject *INIT(void) { return PyModuleDef_Init(&definition); }"""
ATTACH = "import cudaaudit; cudaaudit.attach()"
TORCH = "import torch; print(torch.ones(2, 3).sum().item())"


@pytest.fixture
def environment(scene, cuda_12_1):
    """A copy by hard links, since the product is installed in it."""
    scene.library_path(cuda_12_1.lib64)
    with (
        built("torch", venv) as torch,
        tempfile.TemporaryDirectory(dir=torch.root.parent) as beside,
    ):
        subprocess.run(["cp", "-al", torch.root, f"{beside}/venv"], check=True)
        copy = Environment(scene, Path(beside) / "venv").install()
        copy.borrow_tools()
        yield copy


def add_extension(environment, name, symbol, *libraries):
    site = environment.site.path
    files = [next(site.rglob(library)) for library in libraries]
    flags = [f"-I{sysconfig.get_path('include')}", f"-DSYMBOL={symbol}", f"-DINIT=PyInit_{name}"]
    put(compile_library(EXTENSION, *flags, *files), site / f"{name}.so")


def test_extension_that_met_the_old_cudart_imports_after_attach(environment):
    add_extension(environment, "kernels", "cudaGetDriverEntryPointByVersion", "libcudart.so.12")

    failed, _, retried, torch = environment.notebook(
        "import kernels", ATTACH, "import kernels; print('imported')", TORCH
    )

    assert "undefined symbol: cudaGetDriverEntryPointByVersion" in failed["error"]
    assert retried == {"stdout": "imported\n", "stderr": ""}
    assert torch == {"stdout": "6.0\n", "stderr": ""}


def test_extension_of_an_imported_torch_finds_its_library_after_attach(environment):
    add_extension(environment, "ops", "cusolverMgCreate", "libc10_cuda.so", "libcusolverMg.so.11")

    _, failed, attached, retried, loaded = environment.notebook(
        TORCH, "import ops", ATTACH, "import ops; print('imported')", "cudaaudit.loaded()"
    )

    assert "libcusolverMg.so.11: cannot open shared object file" in failed["error"]
    assert attached == {"stdout": "", "stderr": ""}
    assert retried == {"stdout": "imported\n", "stderr": ""}
    assert "cusolverMg" in loaded["text/html"] and "duplicate" not in loaded["text/html"]
