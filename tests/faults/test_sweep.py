"""Fails each system call and each allocation of a request in turn, and forks at each."""

import errno
import os
import re
from types import SimpleNamespace

import pytest
from faults.building import install
from support.toolchain import BUILD

FAULTY = BUILD / "tests/faults/faulty.so"
NCCL, BLAS, BLAS_LT = "libnccl.so.2", "libcublas.so.12", "libcublasLt.so.12"
FOR_GOOD = 10**9
# Three in a row outlast the module's retries.
PLANS = {
    "one call": ("calls", errno.EINTR, 1),
    "one call and its retries": ("calls", errno.ESTALE, 3),
    "no descriptors": ("calls", errno.EMFILE, FOR_GOOD),
    "disk fails": ("calls", errno.EIO, FOR_GOOD),
    "no mappings": ("calls", errno.ENOMEM, FOR_GOOD),
    "one allocation": ("allocations", 0, 1),
    "no memory": ("allocations", 0, FOR_GOOD),
    "fork": ("allocations", 0, 0),
}


@pytest.fixture
def place(scene):
    """A venv, and older copies on LD_LIBRARY_PATH."""
    venv, system = scene.venv(), scene.on_library_path()
    return SimpleNamespace(venv=venv, system=system, program=install("sweep", venv.path))


def sweep(scene, place, plan, before, during, after):
    """For each round: the warnings, and the CUDA files loaded during the fault and after it."""
    words = map(str, [*PLANS[plan], before, during, after])
    run = scene.execute(place.program, *words, LD_AUDIT=FAULTY)
    assert run.status == 0, run
    rounds = re.split(r"^round \d+\n", run.stderr, flags=re.M)[1:]
    assert len(rounds) > 10, "too few points were reached"
    for text in rounds:
        assert re.search(r"^status (0|77)$", text, re.M), text
    return [
        SimpleNamespace(
            text=text,
            warnings=re.findall(r"^cudaaudit: (.*)", text, re.M),
            **{
                when: {
                    os.path.realpath(f)
                    for f in re.findall(rf"^{when} (.*/lib(?:cu|nc).*)", text, re.M)
                }
                for when in ("during", "after")
            },
        )
        for text in (rounds[:-1] if plan == "fork" else rounds)
    ]


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("policy", ["named", "nearby", "environment's"])
def test_first_request_under_a_policy(scene, place, plan, policy):
    own, forbidden = place.venv.site.add(NCCL, "2.21.5"), place.system.add(NCCL, "2.27.5")
    file = {
        "nearby": scene.root / "policy.yaml",
        "environment's": place.venv.path / "etc/cudaaudit/policy.yaml",
    }.get(policy) or scene.policy("")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("cudaaudit: 1\nforbid: system\n")
    assert scene.bare(place.venv.python, f"open {NCCL}").loaded("nccl") == [forbidden]

    for result in sweep(scene, place, plan, "", NCCL, NCCL):
        assert str(forbidden) not in result.during or result.warnings, result.text
        assert result.after == {str(own)}, result.text
        if plan == "one call":
            assert (result.during, result.warnings) == ({str(own)}, []), result.text


@pytest.mark.parametrize("plan", PLANS)
def test_family_that_an_extension_needs(scene, place, plan):
    own = {
        place.venv.site.add(BLAS_LT, "12.8.4"),
        place.venv.site.add(BLAS, "12.8.4", needs=[BLAS_LT]),
    }
    old = {place.system.add(BLAS_LT, "12.4.5"), place.system.add(BLAS, "12.4.5", needs=[BLAS_LT])}
    extension = scene.extension("ext.so", [BLAS])
    bare = scene.bare(place.venv.python, f"open {extension}")
    assert {*bare.loaded("cublas"), *bare.loaded("cublasLt")} == old
    during = BLAS if plan == "fork" else extension

    for result in sweep(scene, place, plan, "", during, during):
        assert plan == "fork" or len(result.during) == 2, "a load that worked has failed"
        assert result.during <= set(map(str, own)) or result.warnings, result.text
        assert result.after == set(map(str, own)), result.text


@pytest.mark.parametrize(
    "plan, loaded",
    [(plan, "before") for plan in PLANS] + [(plan, "during") for plan in PLANS if plan != "fork"],
)
def test_what_is_loaded_is_not_forgotten(scene, place, plan, loaded):
    """An older copy that is opened by path gives way only to one that is known to be loaded."""
    name = "libcurand.so.10"
    first, older = (
        scene.directory("a").add(name, "10.3.9"),
        scene.directory("b").add(name, "10.3.5"),
    )
    other = place.system.add(NCCL, "2.27.5")
    assert scene.bare(place.venv.python, f"open {first}", f"open {older}").loaded("curand") == [
        first,
        older,
    ]

    steps = (first, other) if loaded == "before" else ("", first)
    for result in sweep(scene, place, plan, *steps, older):
        assert result.after - {str(other)} == {str(first)}, result.text
