"""vLLM 0.35.0 as it is installed: torchvision carries a newer cudart than torch's wheel."""

import pytest

from .builds import built, venv
from .setups import Setup


@pytest.fixture(scope="module")
def env():
    with built("vllm", venv) as install:
        yield install


@pytest.mark.parametrize("imports", ["torch, torchvision", "torchvision, torch, vllm"])
def test_one_runtime_in_silence(env, imports):
    code = f"import {imports}\nprint(torchvision.ops.nms(torch.ones(1, 4), torch.ones(1), 0.5))\n"
    setup = Setup(env)

    plain, audited = setup.plain(code), setup.audited(code)

    assert len(plain.sources["cudart"]) == 2
    audited.assert_quiet_success()
    assert (audited.sources["cudart"], audited.stdout[-11:]) == (["env"], "tensor([0])")
