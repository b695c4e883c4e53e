"""Parts that a library opens by bare name come from its own install."""

import pytest
from support import standins
from support.toolchain import ROOT

CUPTI = "libcupti.so.12"
COMPANIONS = ["libnvperf_host.so", "libnvperf_target.so"]


def install_cupti(directory, version):
    files = [standins.library(directory / CUPTI, CUPTI, version)]
    return files + [standins.library(directory / name, name, version) for name in COMPANIONS]


def cupti_files(run):
    return run.loaded("cupti") + run.loaded("nvperf_host") + run.loaded("nvperf_target")


def test_cupti_keeps_its_companions(scene):
    venv = scene.venv()
    own = install_cupti(venv.site.path / "nvidia/cuda_cupti/lib", "12.8.90")
    old = install_cupti(scene.on_library_path().path, "12.6.80")

    bare, audited = scene.both(venv.python, f"open {own[0]}", *(f"inside {n}" for n in COMPANIONS))

    assert cupti_files(bare) == [own[0], *old[1:]]
    assert (cupti_files(audited), audited.stderr) == (own, "")


@pytest.mark.parametrize(
    "policy", sorted((ROOT / "examples/policies").glob("*.yaml")), ids=lambda p: p.stem
)
def test_profilers_cupti_stays_its_own_under_each_example_policy(scene, policy):
    venv = scene.venv()
    venv.site.add("libcudart.so.12", "12.8.90")
    install_cupti(venv.site.path / "nvidia/cuda_cupti/lib", "12.8.90")
    profilers = install_cupti(scene.on_library_path("profiler").path, "12.6.80")
    scene.policy(policy.read_text())

    runs = scene.both(venv.python, f"open {profilers[0]}", *(f"inside {n}" for n in COMPANIONS))

    assert [(cupti_files(run), run.stderr) for run in runs] == [(profilers, "")] * 2


@pytest.mark.parametrize("stem", ["nvinfer_builder_resource", "nvinfer_builder_resource_win"])
def test_part_that_is_opened_by_full_version(scene, stem):
    directory = scene.directory("TensorRT/lib")
    front = directory.add("libnvinfer.so.10", "10.2.0")
    part = standins.extension(directory.path / f"lib{stem}.so.10.2.0")

    bare, audited = scene.both(scene.program(), f"open {front}", f"inside {part.name}")

    assert (bare.loaded(stem), audited.loaded(stem), audited.stderr) == ([], [part], "")
