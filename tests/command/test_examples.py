"""The example policies, and those in the manual, are valid; and its links lead somewhere."""

import re

import pytest
from support.toolchain import ROOT

POLICIES = {path.name: path.read_text() for path in (ROOT / "examples/policies").glob("*.yaml")}
for page in (ROOT / "docs").glob("*.md"):
    blocks = re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    POLICIES.update({f"{page.name}-{number}": block for number, block in enumerate(blocks)})


@pytest.mark.parametrize("name", sorted(POLICIES))
def test_policy_is_valid_and_serves_a_plain_environment(scene, name):
    venv = scene.venv()
    wheel = venv.site.add("libcudart.so.12", "12.8.90")
    scene.policy(POLICIES[name])

    run = scene.audited(venv.python, "open libcudart.so.12")

    assert (run.loaded("cudart"), run.stderr) == ([wheel], "")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)
