"""`check` on vLLM, which has 199 packages, private runtimes and extensions for single cards."""

import pytest
from readers.asking import images_by_cuobjdump, images_by_reader
from support import fetch

from .builds import built, venv
from .setups import Setup


@pytest.fixture(scope="module")
def env():
    with built("vllm", venv) as install:
        yield install


def test_check_has_only_notes(env, cuda_13_0):
    for setup in Setup(env), Setup(env, cuda_13_0, cached=True):
        checked = setup.check("--strict")
        checked.assert_clean()
        packages = {note["package"] for note in checked.notes}
        assert packages == {"torchvision", "pynvvideocodec", "flashinfer-python"}


def test_extensions_for_other_cards_are_no_fault(env):
    checked = Setup(env).check("--gpu", "sm_80")
    checked.assert_clean()
    assert "vllm" not in {note["package"] for note in checked.notes}


def test_one_extension_that_needs_a_newer_driver_is_a_note(env):
    checked = Setup(env).check("--gpu", "sm_90", "--driver", "580")
    checked.assert_clean()
    assert any("PTX 9.2 (in _vllm_fa2_C" in note["message"] for note in checked.notes)


def test_driver_for_cuda_12_fails(env):
    finding = Setup(env).check("--driver", "535").only
    assert (finding["kind"], finding["package"]) == ("driver_too_old", "torch")


def test_gpu_code_is_read_as_cuobjdump_reads_it(env):
    cuobjdump = fetch.conda("cuda-cuobjdump=13.0.85") / "bin/cuobjdump"
    patterns = "vllm/**/*.so", "torch/lib/libtorch_cuda*.so", "torchvision/*.so", "torchaudio/lib/*"
    total = 0
    for file in (file for pattern in patterns for file in env.site_packages.glob(pattern)):
        ours = images_by_reader(file)
        # cuobjdump's listing leaves out the f of code that is for a family of cards.
        for target in [target for target in ours if target.endswith("f")]:
            ours[target[:-1]] += ours.pop(target)
        assert ours == images_by_cuobjdump(cuobjdump, file), file
        total += sum(ours.values())
    assert total > 3000
