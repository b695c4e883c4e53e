"""A wheel's own runtime, where it is newer than the one that is loaded."""

import pytest
from support import standins

CUDART, RENAMED = "libcudart.so.12", "libcudart.3eda8113.so.12"

# `explain` cannot be told whether a library was opened with RTLD_GLOBAL.
pytestmark = pytest.mark.not_explained


@pytest.fixture
def venv(scene):
    venv = scene.venv()
    venv.cudart = venv.site.add(CUDART, "12.4.127")
    return venv


def install(venv, package, *minors):
    """A wheel with cudart 12.8, and an extension that needs each minor."""
    libs = venv.site.path / f"{package}.libs"
    bundled = standins.library(libs / RENAMED, RENAMED, "12.8.90", symbol_version=CUDART)
    files = [
        standins.extension(
            venv.site.path / package / f"part{minor}/ext.so",
            {(RENAMED, CUDART): [f"cudaSince{minor}"]},
            runpath=f"$ORIGIN/../../{libs.name}",
        )
        for minor in minors
    ]
    for file in bundled, *files:
        venv.site.record(file, package, "1.0")
    return bundled, *files


def test_one_that_nothing_would_bind_to_is_not_mapped(scene, venv):
    bundled, extension = install(venv, "vision", 4)

    bare, audited = scene.both(venv.python, f"global {venv.cudart}", f"open {extension}")

    assert bare.loaded("cudart") == [venv.cudart, bundled]
    assert (audited.loaded("cudart"), audited.failures, audited.stderr) == ([venv.cudart], [], "")


def test_the_same_holds_for_what_a_program_starts_with(scene, venv):
    bundled, extension = install(venv, "vision", 4)
    app = scene.program("venv/bin/app", [CUDART], runpath=venv.cudart.parent)

    bare, audited = scene.both(app, f"open {extension}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == (
        [venv.cudart, bundled],
        [venv.cudart],
    )


@pytest.mark.parametrize(
    "why", ["needed", "needed later", "needed by another wheel", "local", "no cures"]
)
def test_one_that_may_be_called_still_loads(scene, venv, why):
    bundled, *extensions = install(
        venv, "vision", *{"needed": [8], "needed later": [4, 8]}.get(why, [4])
    )
    if why == "needed by another wheel":
        extensions.append(install(venv, "audio", 8)[1])
    if why == "no cures":
        scene.variables |= {"CUDAAUDIT_CURES": "off", "LD_AUDIT": None}
    steps = [
        f"{'open' if why == 'local' else 'global'} {venv.cudart}",
        *(f"open {e}" for e in extensions),
    ]

    bare, audited = scene.both(venv.python, *steps)

    assert bare.loaded("cudart") == audited.loaded("cudart") == [venv.cudart, bundled]
    assert bare.failures == audited.failures == []
    (warning,) = audited.messages
    assert warning.startswith(f"a second {CUDART}") and "hint: export LD_PRELOAD=" in warning

    # The hint works the first time.
    scene.variables["LD_PRELOAD"] = warning.split("LD_PRELOAD=")[1].split("${")[0]
    cured = scene.audited(venv.python, *steps)
    assert (cured.loaded("cudart"), cured.failures, cured.stderr) == ([bundled], [], "")


def test_library_that_a_variable_names_is_not_replaced_in_silence(scene):
    venv = scene.venv()
    own = venv.site.add("libnccl.so.2", "2.27.5")
    picked = scene.directory("site").add("libnccl.so.2", "2.21.5")
    scene.variables["VLLM_NCCL_SO_PATH"] = picked

    bare, audited = scene.both(venv.python, f"open {picked}", f"open {picked}")

    assert (bare.loaded("nccl"), audited.loaded("nccl")) == ([picked], [own])
    (line,) = audited.messages
    assert line.startswith("VLLM_NCCL_SO_PATH names 2.21.5") and "\n" not in line
    (scene.root / "policy.yaml").write_text(line.split("write '")[1].split("'")[0])
    cured = scene.audited(venv.python, f"open {picked}")
    assert (cured.loaded("nccl"), cured.stderr) == ([picked], "")


def test_one_that_a_plug_in_of_the_wheel_needs_still_loads(scene, venv):
    bundled, extension = install(venv, "my_vision", 4)
    plug_in = standins.extension(
        venv.site.path / "extra/ext.so",
        {(RENAMED, CUDART): ["cudaSince8"]},
        runpath=bundled.parent,
    )
    metadata = venv.site.record(plug_in, "extra", "1.0") / "METADATA"
    metadata.write_text("Name: extra\nRequires-Dist: numpy\nRequires-Dist: My.Vision>=1\n")
    steps = f"global {venv.cudart}", f"open {extension}", f"open {plug_in}"

    bare, audited = scene.both(venv.python, *steps)

    assert bare.loaded("cudart") == audited.loaded("cudart") == [venv.cudart, bundled]
    assert audited.failures == []
