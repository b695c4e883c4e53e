import json

import pytest
from support.toolchain import CC, LAUNCHER


def explain_agrees(scene, program, variables, run):
    """Asks `cudaaudit explain` about each request of a real run, given what was loaded by then."""
    loaded = []
    preload = {**scene.variables, **variables}.get("LD_PRELOAD")
    variables = {**variables, "LD_PRELOAD": None, "LD_AUDIT": None, "LD_TRACE_LOADED_OBJECTS": None}
    for event in run.events:
        if event["event"] == "load":
            loaded.append(event["path"])
        if event["event"] != "request" or event["reason"] == "broken_policy":
            continue
        if event["name"] == str(preload):
            continue
        after = [word for path in loaded for word in ("--after", path)]
        arguments = [event["name"], program, "--for", event["requester"], *after]
        result = scene.command("explain", "--json", *arguments, **variables)
        assert result.status in (0, 1), result
        explained = json.loads(result.stdout)
        for field in ("action", "path", "needed"):
            assert explained[field] == event[field], (event, explained)


@pytest.fixture(autouse=True)
def every_run_is_also_explained(scene, request):
    """The command is built for this machine, so this is left out on other loaders."""
    if not LAUNCHER and CC == ["cc"] and not request.node.get_closest_marker("not_explained"):
        scene.after_audited_run = explain_agrees
