"""`enable` copies the module out of an environment that may not last, and `disable` removes it."""

import json
import shutil
import subprocess
import sys

import pytest
from attach import kit
from attach.kit import IS_ON

COPY = "lib/cudaaudit/cudaaudit.so"


@pytest.fixture
def project(scene):
    environment = kit.venv(scene, "project")
    environment.module.unlink()
    environment.command.unlink()
    return environment


def source_in(scene, *marks):
    """Another environment with cudaaudit in it, and the files by which its maker is known."""
    source = kit.venv(scene, "tools/envs/source")
    for mark in marks:
        (source.path / mark).parent.mkdir(exist_ok=True)
        (source.path / mark).touch()
    return source


def switch(source, word, project):
    run = project.scene.execute(source.command, word, project.path)
    assert (run.status, run.stderr) == (0, ""), run
    return run.stdout


def status_of(source, project):
    return json.loads(
        project.scene.execute(source.command, "status", "--json", project.path).stdout
    )


@pytest.mark.parametrize(
    "marks",
    [[], ["../../CACHEDIR.TAG"], ["../CACHEDIR.TAG", "pipx_metadata.json"]],
    ids=["any environment", "uvx", "pipx run"],
)
def test_module_outlives_the_environment_that_enabled_it(scene, project, marks):
    source = source_in(scene, *marks)
    before = set(project.path.rglob("*"))
    switch(source, "enable", project)
    assert switch(source, "enable", project).startswith("Already enabled")

    shutil.rmtree(scene.root / "tools")

    active = scene.execute("/bin/bash", "-c", ". project/bin/activate; printenv LD_AUDIT")
    assert (active.stdout, active.stderr) == (f"{project.path / COPY}\n", "")
    assert project.run(IS_ON).stdout == "True\n"
    assert scene.command("check", project.path).status == 0
    assert scene.command("disable", project.path).status == 0
    assert set(project.path.rglob("*")) == before


@pytest.mark.parametrize(
    "mark", ["uv-receipt.toml", "pipx_metadata.json", "../../manifests/pixi-global.toml"]
)
def test_installed_tool_is_used_where_it_is_and_replaces_a_copy(scene, project, mark):
    switch(kit.venv(scene, "passing"), "enable", project)
    tool = source_in(scene, mark)

    switch(tool, "enable", project)

    status = status_of(tool, project)
    assert (status["python"]["module"], status["hint"]) == (str(tool.module), None)
    assert not (project.path / COPY).parent.exists()


def test_copy_is_upgraded_by_enabling_again(scene, project):
    source = source_in(scene)
    switch(source, "enable", project)
    assert status_of(source, project)["hint"] is None
    with open(source.module, "ab") as module:
        module.write(b"\0a later build")

    assert status_of(source, project)["hint"] == "cudaaudit enable project"
    assert "another build" in switch(source, "status", project)
    switch(source, "enable", project)

    assert (project.path / COPY).read_bytes() == source.module.read_bytes()
    assert status_of(source, project)["hint"] is None


def test_status_notices_hooks_that_name_another_environment(scene, project):
    source = source_in(scene, "uv-receipt.toml")
    switch(source, "enable", project)

    (source.path / "uv-receipt.toml").unlink()

    assert "is in another environment" in switch(source, "status", project)
    assert status_of(source, project)["hint"] == "cudaaudit enable project"


def test_environments_own_package_is_left_alone(scene, installed):
    source = source_in(scene)

    for word in "enable", "disable":
        switch(source, word, installed)

    assert installed.module.read_bytes() == source.module.read_bytes()


def test_copy_moves_with_its_environment(scene, project):
    switch(source_in(scene), "enable", project)

    moved = kit.Environment(scene, project.path.rename(scene.root / "moved"))

    assert moved.run(IS_ON).stdout == "True\n"


def test_place_that_ld_audit_cannot_name_is_refused(scene):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", scene.root / "ab"], check=True)
    path = (scene.root / "ab").rename(scene.root / "a:b")
    before = set(path.rglob("*"))

    run = scene.execute(source_in(scene).command, "enable", path)

    assert run.status == 2 and "cannot hold a path with ':'" in run.stderr
    assert set(path.rglob("*")) == before
