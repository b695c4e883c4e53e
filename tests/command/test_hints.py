"""Each hint of `check` must cure what it is given for, and break nothing."""

import pytest
from command.checking import CUDART, TO_WHEEL, after_pasting, check, install
from support import standins
from support.standins import since


def test_conda_upgrade_keeps_the_major_and_names_the_environments_tool(scene):
    conda = scene.conda(cuda="12.4")
    (conda.path / "conda-meta/history").write_text("==> 2026 <==\n# cmd: /bin/micromamba create\n")
    conda.add(CUDART, "12.4.127")
    install(conda, "ext.so", {CUDART: [since(CUDART, 5)]}, rpath=conda.path / "lib")

    assert check(scene, conda.path)[1]["too_old"]["hint"] == (
        f"micromamba install -y -p {conda} -c conda-forge "
        "'cuda-cudart>12.4.127' 'cuda-version=12.*'"
    )


@pytest.mark.parametrize("foreign_policy", [False, True])
def test_newer_copy_that_only_one_run_path_reaches(scene, venv, foreign_policy):
    newer = scene.directory("my cuda/lib64").add(CUDART, "12.9.79")
    if foreign_policy:
        scene.variables["CUDA_HOME"] = newer.parent.parent
        (scene.root / "policy.yaml").write_text("version: 2")
    jit = install(venv, "jit.so", {CUDART: [since(CUDART, 9)]}, package="jit", runpath=newer.parent)

    hint = check(scene, venv.path)[1]["too_old"]["hint"]

    pasted = after_pasting(scene, hint, venv.python, f"open {venv.torch}", f"open {jit}")
    assert (pasted.failures, pasted.loaded("cudart")) == ([], [newer])


def test_upgrade_that_would_break_a_pin_names_both_sides(scene, venv):
    metadata = "Name: torch\nRequires-Dist: nvidia-cuda-runtime-cu12==12.8.90; os_name == 'posix'\n"
    (venv.site.path / "torch-2.9.0.dist-info/METADATA").write_text(metadata)
    install(venv, "ext.so", {CUDART: [since(CUDART, 9)]}, package="ext", runpath=TO_WHEEL)

    finding = check(scene, venv.path)[1]["too_old"]

    assert finding["message"].endswith("; torch 2.9.0 pins the installed version")
    assert finding["hint"].startswith(
        "no version suits both: ext 2.9.0 needs nvidia-cuda-runtime-cu12>12.8.90, "
        "and torch 2.9.0 pins nvidia-cuda-runtime-cu12==12.8.90."
    )


def test_library_of_another_major_under_the_same_soname(scene, venv):
    nccl = venv.site.add("libnccl.so.2", "2.28.9", cuda=13)
    install(venv, "x.so", [CUDART, nccl.name], runpath=f"{TO_WHEEL}:{nccl.parent}")

    status, findings = check(scene, venv.path)

    assert (status, findings["wrong_major"]["hint"]) == (
        1,
        "venv/bin/python -m pip uninstall -y nvidia-nccl-cu13 && "
        "venv/bin/python -m pip install nvidia-nccl-cu12",
    )


def test_package_whose_file_has_gone_is_reinstalled(scene, venv):
    venv.cudart.unlink()

    hint = check(scene, venv.path)[1]["missing"]["hint"]

    assert hint.endswith("--force-reinstall --no-deps nvidia-cuda-runtime-cu12==12.8.90")


def test_no_package_is_named_for_a_major_that_has_none(scene, venv):
    install(venv, "old.so", ["libcudart.so.10.2"])

    assert check(scene, venv.path)[1]["missing"]["hint"] is None


def test_refusal_of_the_environments_copy_leads_to_the_policys_line(scene, venv):
    scene.policy("\nforbid: env")

    assert check(scene, venv.path)[1]["refused"]["hint"] == "${EDITOR:-vi} +2 named.yaml"


@pytest.mark.parametrize(
    "soname, version, kind",
    [(CUDART, "12.6.77", "two_copies"), ("libcudart.so.13", "13.0.96", "two_majors")],
)
def test_preload_that_makes_two_runtimes(scene, venv, soname, version, kind):
    status, findings = check(scene, venv.path, LD_PRELOAD=scene.directory().add(soname, version))

    assert (status, list(findings), findings[kind]["hint"]) == (1, [kind], "unset LD_PRELOAD")


def test_project_is_judged_against_its_own_venv(scene, venv):
    standins.extension(scene.root / "build/ext.so", [CUDART], runpath=venv.cudart.parent)

    assert check(scene, ".") == (0, {})
