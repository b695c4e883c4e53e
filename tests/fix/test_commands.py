"""The commands for each installer, from its files alone. tests/fix/slow runs conda and pixi."""

import json
import random

import pytest
from diagnosis.wheels import torch, wheel
from support import standins

CUDART = "libcudart.so.12"
INDEX = "https://download.pytorch.org/whl/cu128"
UV_LOCK = """\
version = 1

[[package]]
name = "framework"
version = "1.0"
source = { registry = "https://pypi.org/simple" }

[package.optional-dependencies]
cuda = [
    { name = "nvidia-cuda-runtime-cu12" },
]

[[package]]
name = "nvidia-cuda-runtime-cu12"
version = "12.8.90"
source = { registry = "https://pypi.org/simple" }

[[package]]
name = "project"
version = "1"
source = { virtual = "." }

[package.optional-dependencies]
cpu = [
    { name = "framework" },
]
gpu = [
    { name = "framework", extra = ["cuda"] },
]
"""


def hint(scene, prefix, **variables):
    run = scene.command("check", "--json", prefix.path, **variables)
    return json.loads(run.stdout)["findings"][0]["hint"]


def lose_cudart(prefix):
    cudart = prefix.site.add(CUDART, "12.8.90")
    standins.extension(prefix.site.path / "a/a.so", [CUDART], runpath=cudart.parent)
    cudart.unlink()
    return prefix


def uv_project(directory, lock=UV_LOCK):
    (directory / "pyproject.toml").touch()
    (directory / "uv.lock").write_text(lock)


def test_uv_is_told_of_the_extra_that_brings_the_package(scene):
    venv = lose_cudart(scene.venv("app/.venv"))
    uv_project(venv.path.parent)

    assert hint(scene, venv) == (
        "uv sync --project app --inexact --extra gpu --reinstall-package nvidia-cuda-runtime-cu12"
    )


def test_venv_is_a_uv_projects_only_if_uv_would_use_it(scene):
    venv = lose_cudart(scene.venv("other"))
    uv_project(scene.root)

    assert hint(scene, venv).startswith("other/bin/python -m pip install")
    assert hint(scene, venv, UV_PROJECT_ENVIRONMENT="other").startswith("uv sync --inexact")


def test_damaged_lock_file_still_gives_a_command(scene):
    venv = lose_cudart(scene.venv(".venv"))
    chance = random.Random(1)
    for _ in range(40):
        lines = [line for line in UV_LOCK.splitlines() if chance.random() < 0.9]
        lines = [line[: chance.randrange(40)] if chance.random() < 0.2 else line for line in lines]
        uv_project(scene.root, "\n".join(lines))

        assert hint(scene, venv).startswith("uv "), lines


@pytest.mark.parametrize(
    "name, manifest, expected",
    [
        ("default", "[dependencies]\n", "pixi add cuda-cudart 'cuda-version=12.*'"),
        ("default", '[dependencies]\ncuda-version = "12.8"\n', "pixi add cuda-cudart"),
        (
            "gpu",
            '[feature.gpu.dependencies]\ncuda-version = "12.8"\n',
            "pixi add --frozen --feature gpu cuda-cudart && pixi install -e gpu",
        ),
    ],
)
def test_pixi_adds_to_the_environments_feature(scene, name, manifest, expected):
    prefix = scene.conda(f".pixi/envs/{name}", cuda="12.8")
    standins.extension(prefix.site.path / "a/a.so", [CUDART])
    (scene.root / "pixi.toml").write_text(manifest)
    (scene.root / "pixi.lock").touch()

    assert hint(scene, prefix) == expected


@pytest.mark.parametrize(
    "has_twin, more, expected",
    [
        (False, "", "pixi add --frozen --pypi --feature gpu cupy-cuda12x && pixi remove --frozen"),
        (True, 'six = "*"\n', "pixi remove --frozen --pypi --feature gpu cupy-cuda13x && "),
        (True, "  \n# A comment.\n", "in pixi.toml, delete the line for cupy-cuda13x but not its"),
    ],
)
def test_pixi_is_never_told_to_empty_a_feature(scene, has_twin, more, expected):
    prefix = scene.conda(".pixi/envs/default")
    torch(prefix)
    if has_twin:
        wheel(prefix, "cupy-cuda12x", "13.6.0", "cupy/twin.so")
    wheel(prefix, "cupy-cuda13x", "13.6.0", "cupy/core.so", ["libcudart.so.13"])
    feature = '[feature.gpu.pypi-dependencies]\n  cupy-cuda13x = "*"\n'
    twin = '[pypi-dependencies]\ncupy-cuda12x = "*"\n' * has_twin
    (scene.root / "pixi.toml").write_text(twin + feature + more)
    (scene.root / "pixi.lock").touch()

    assert hint(scene, prefix).startswith(expected)


@pytest.mark.parametrize(
    "old, new",
    [
        ("\n", "\r\n"),
        ("[project]", "\ufeff[project]"),
        ("\n", "\n\n  # A comment.\n"),
        ("cupy-cuda13x", "CuPy_CUDA13x"),
        ('"', "'"),
        ("[tool.pixi.feature.gpu.", '[ tool.pixi."feature".gpu.'),
    ],
)
@pytest.mark.parametrize("tool", ["uv", "pixi"])
def test_manifest_as_people_write_it_gives_the_same_hint(scene, tool, old, new):
    manifest = '[project]\nname = "app"\n'
    if tool == "uv":
        prefix = scene.venv(".venv")
        manifest += 'dependencies = [\n"cupy-cuda13x[all]>=13",\n]\n'
        lock = '[[package]]\nname = "app"\nsource = { virtual = "." }\n'
        lock += 'dependencies = [{ name = "cupy-cuda13x" }]\n'
    else:
        prefix, lock = scene.conda(".pixi/envs/default"), ""
        manifest += "[tool.pixi.feature.gpu.pypi-dependencies]\n"
        manifest += 'cupy-cuda13x = { version = ">=13", extras = ["all"] }\n'
    torch(prefix)
    wheel(prefix, "cupy-cuda13x", "13.6.0", "cupy/core.so", ["libcudart.so.13"])
    (scene.root / f"{tool}.lock").write_text(lock)
    (scene.root / "pyproject.toml").write_text(manifest)
    clean = hint(scene, prefix)

    (scene.root / "pyproject.toml").write_bytes(manifest.replace(old, new).encode())

    assert "'cupy-cuda12x[all]>=13'" in clean and hint(scene, prefix) == clean


def test_conda_is_given_its_own_spelling_of_a_name(scene):
    prefix = scene.conda(cuda="12.8")
    file = prefix.add(CUDART, "12.8.90")
    record = {"depends": [], "files": [str(file.relative_to(prefix.path))]}
    (prefix.path / "conda-meta/cuda-cudart_linux-64-12.8.90-0.json").write_text(json.dumps(record))
    standins.extension(prefix.site.path / "a/a.so", [CUDART], runpath=prefix.path / "lib")
    file.unlink()

    assert hint(scene, prefix).endswith("--force-reinstall cuda-cudart_linux-64==12.8.90")


@pytest.mark.parametrize(
    "manager, expected",
    [
        ("pip", f"--index-url {INDEX} torch==2.9.1+cu128"),
        ("uv", f"--index {INDEX} torch==2.9.1+cu128"),
        ("uv-project", "uv sync --inexact --reinstall-package torch"),
    ],
)
def test_build_from_another_index_is_reinstalled_from_there(scene, manager, expected):
    venv = scene.venv(".venv")
    file = standins.library(venv.site.path / "torch/lib" / CUDART, CUDART, "12.8.90")
    venv.site.record(file, "torch", "2.9.1+cu128")
    standins.extension(venv.site.path / "a/a.so", [CUDART], runpath=file.parent)
    file.write_bytes(bytes(file.stat().st_size))
    if manager != "pip":
        (venv.path / "bin/pip").unlink()
    if manager == "uv-project":
        uv_project(scene.root, '[[package]]\nname = "torch"\nversion = "2.9.1+cu128"\n')

    assert hint(scene, venv).endswith(expected)


def test_module_leaves_the_projects_command_to_fix(scene):
    venv = scene.venv(".venv")
    extension = standins.extension(venv.site.path / "a/a.so", [CUDART])
    uv_project(scene.root, "version = 1\n")

    (message,) = scene.audited(venv.python, f"open {extension}").messages

    assert message.endswith("hint: cudaaudit fix .venv")
    assert hint(scene, venv) == "uv add nvidia-cuda-runtime-cu12"
