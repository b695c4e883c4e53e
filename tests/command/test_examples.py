"""The example policies, and those in the manual, are valid."""

import re

import pytest
from support.toolchain import ROOT

POLICIES = {path.name: path.read_text() for path in (ROOT / "examples/policies").glob("*.yaml")}
for page in ("README.md", "docs/policy.md", "docs/troubleshooting.md"):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    POLICIES.update({f"{page}-{number}": block for number, block in enumerate(blocks)})


@pytest.mark.parametrize("name", sorted(POLICIES))
def test_policy_is_valid_and_serves_a_plain_environment(scene, name):
    venv = scene.venv()
    wheel = venv.site.add("libcudart.so.12", "12.8.90")
    scene.policy(POLICIES[name])

    run = scene.audited(venv.python, "open libcudart.so.12")

    assert (run.loaded("cudart"), run.stderr) == ([wheel], "")
