"""One libcudart per major, whatever the order and however it is asked for."""

import pytest
from support import standins
from support.standins import since

CUDART = "libcudart.so.12"
RENAMED = "libcudart-9335f6a2.so.12"
FAREWELL = """
#include <stdio.h>
__attribute__((destructor)) static void farewell(void) { puts("destructor"); }
"""


@pytest.mark.parametrize("system_version", ["12.4.127", "12.9.79"])
def test_extension_linked_to_the_system_then_the_wheel_by_path(scene, system_version):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    system = scene.directory().add(CUDART, system_version)
    extension = scene.extension("ext.so", [CUDART], runpath=system.parent)
    user = scene.extension("user.so", [CUDART])
    steps = [f"open {extension}", "where first_import", f"open {wheel}", f"open {user}"]

    bare, audited = scene.both(venv.python, *steps, "where first_import")

    assert bare.loaded("cudart") == [system, wheel]
    assert audited.loaded("cudart") == [system if system_version > "12.8" else wheel]
    assert audited.steps[1] == audited.steps[-1]
    assert audited.stderr == ""


def test_wheel_by_path_then_an_extension_that_opens_the_system_by_path(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    system = scene.directory().add(CUDART, "12.4.127")
    extension = scene.extension("ext.so", [CUDART], runpath=system.parent)

    bare, audited = scene.both(venv.python, f"open {wheel}", f"open {extension}", f"open {system}")

    assert bare.loaded("cudart") == [wheel, system]
    assert audited.loaded("cudart") == [wheel]
    assert audited.stderr == ""


@pytest.mark.parametrize("old_comes_by", ["library path", "earlier extension", "earlier path"])
def test_old_runtime_does_not_take_the_soname(scene, old_comes_by):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    old = scene.directory().add(CUDART, "12.4.127")
    torch = standins.extension(
        venv.site.path / "torch/lib/libc10_cuda.so",
        {CUDART: [since(CUDART, 5)]},
        runpath="$ORIGIN/../../nvidia/cuda_runtime/lib",
    )
    first = []
    if old_comes_by == "library path":
        scene.library_path(old.parent)
    elif old_comes_by == "earlier extension":
        first = [f"open {scene.extension('ext.so', [CUDART], rpath=old.parent)}"]
    else:
        first = [f"open {old}"]

    bare, audited = scene.both(venv.python, *first, f"open {torch}")

    assert "undefined symbol: cudaSince5" in bare.failures[0]
    assert (audited.failures, audited.loaded("cudart"), audited.stderr) == ([], [wheel], "")


def test_runtime_outlives_dlclose(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90", source=FAREWELL)

    bare, audited = scene.both(venv.python, f"open {wheel}", "keep cudaSince0", "close", "again")

    assert bare.status != 0 and "destructor" in bare.stdout and "end" not in bare.stdout
    assert audited.steps[-1] == "0"
    assert audited.stdout.count("destructor") == 1
    assert audited.stdout.endswith("end\ndestructor\n")


def test_unversioned_name_means_the_environments(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    system = scene.on_library_path().add("libcudart.so.13", "13.0.96", link_name=True)

    bare, audited = scene.both(venv.python, "open libcudart.so")

    assert bare.loaded("cudart") == [system]
    assert audited.loaded("cudart") == [wheel]


def test_unversioned_name_means_the_loaded_copy(scene):
    venv = scene.venv()
    venv.site.add(CUDART, "12.8.90")
    newer = scene.directory().add(CUDART, "12.9.79")

    bare, audited = scene.both(venv.python, f"open {newer}", "open libcudart.so")

    assert "libcudart.so: cannot open" in bare.failures[0]
    assert (audited.failures, audited.loaded("cudart")) == ([], [newer])


def test_unversioned_name_is_the_loaders_where_the_environment_has_two_majors(scene):
    venv = scene.venv()
    venv.site.add(CUDART, "12.8.90")
    venv.site.add("libcudart.so.13", "13.0.96", cuda=13)
    system = scene.on_library_path().add(CUDART, "12.4.127", link_name=True)

    bare, audited = scene.both(venv.python, "open libcudart.so")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [system]


@pytest.mark.parametrize("name", [RENAMED, "libcudart.e8e8b82a.so.12", "libcudart.so.12.4.127"])
@pytest.mark.parametrize("bundle_first", [True, False])
def test_bundled_runtime_gives_way_to_the_environments(scene, name, bundle_first):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    bundle = venv.site.path / "vision.libs" / name
    standins.library(bundle, name, "12.4.127", symbol_version=CUDART)
    vision = standins.extension(
        venv.site.path / "vision/_C.so",
        {(name, CUDART): [since(CUDART, 4)]},
        rpath="$ORIGIN/../vision.libs",
    )
    steps = [f"open {vision}", f"open {wheel}"]

    bare, audited = scene.both(venv.python, *(steps if bundle_first else reversed(steps)))

    assert set(bare.loaded("cudart")) == {wheel, bundle}
    assert (audited.failures, audited.loaded("cudart"), audited.stderr) == ([], [wheel], "")


def test_soname_is_served_by_a_newer_bundled_runtime_that_is_loaded(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.4.127")
    bundle = venv.site.path / "vision.libs" / RENAMED
    standins.library(bundle, RENAMED, "12.8.90", symbol_version=CUDART)
    extension = scene.extension("ext.so", [CUDART], runpath=wheel.parent)

    bare, audited = scene.both(venv.python, f"open {bundle}", f"open {extension}")

    assert bare.loaded("cudart") == [bundle, wheel]
    assert (audited.failures, audited.loaded("cudart"), audited.stderr) == ([], [bundle], "")


def compiled_on_the_spot(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.1.105")
    system = scene.directory("cuda/lib64").add(CUDART, "12.8.90")
    scene.variables["CUDA_HOME"] = scene.root / "cuda"
    return venv, wheel, system


def test_prefer_newest_serves_a_module_compiled_on_the_spot(scene):
    venv, wheel, system = compiled_on_the_spot(scene)
    module = scene.extension("jit.so", {CUDART: [since(CUDART, 8)]}, runpath=system.parent)
    scene.policy("prefer: newest")

    bare, audited = scene.both(venv.python, f"open {wheel}", f"open {module}")

    assert "undefined symbol" in bare.failures[0]
    assert (audited.failures, audited.loaded("cudart"), audited.stderr) == ([], [system], "")


def test_newer_runtime_opened_on_purpose_loads_with_one_warning(scene):
    venv, wheel, system = compiled_on_the_spot(scene)

    bare, audited = scene.both(venv.python, f"open {wheel}", f"open {system}", f"open {system}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [wheel, system]
    (warning,) = audited.messages
    assert "prefer: newest" in warning and "12.1.105" in warning and "12.8.90" in warning


def test_duplicates_can_be_refused(scene):
    venv, wheel, system = compiled_on_the_spot(scene)
    scene.policy("duplicates: refuse")

    bare, audited = scene.both(venv.python, f"open {wheel}", f"open {system}")

    assert bare.loaded("cudart") == [wheel, system]
    assert audited.loaded("cudart") == [wheel]
    assert "'duplicates' is 'refuse' (named.yaml:1)" in audited.failures[0]


def test_newer_runtime_on_the_library_path_stays(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.1.105")
    newer = scene.on_library_path().add(CUDART, "12.8.90")
    old_extension = scene.extension("old.so", [CUDART])
    new_extension = scene.extension("new.so", {CUDART: [since(CUDART, 8)]})
    steps = [f"open {old_extension}", f"open {wheel}", f"open {new_extension}"]

    bare, audited = scene.both(venv.python, *steps)

    assert (bare.failures, bare.loaded("cudart")) == ([], [newer, wheel])
    assert (audited.failures, audited.loaded("cudart"), audited.stderr) == ([], [newer], "")


def test_extension_of_another_major_loads_with_one_warning(scene):
    venv = scene.venv()
    new = [
        venv.site.add(f"lib{stem}.so.13", "13.0.96", cuda=13) for stem in ("cudart", "nvJitLink")
    ]
    old = [venv.site.add(f"lib{stem}.so.12", "12.8.90") for stem in ("cudart", "nvJitLink")]
    needs = [file.name for file in old]
    extension = scene.extension("ext.so", needs, runpath=f"{old[0].parent}:{old[1].parent}")

    bare, audited = scene.both(venv.python, *(f"open {file}" for file in [*new, extension]))

    assert bare.loaded("cudart") == audited.loaded("cudart") == [new[0], old[0]]
    (warning,) = audited.messages
    assert "two majors in one process: libcudart.so.13 and libcudart.so.12" in warning


def test_warning_of_two_majors_names_the_package_and_not_its_file(scene):
    venv = scene.venv()
    new = venv.site.add("libcudnn.so.9", "9.10.2")
    old = scene.directory().add("libcudnn.so.8", "8.9.7")
    extension = standins.extension(
        venv.site.path / "asr.libs/libasr-0a1b2c3d.so", ["libcudnn.so.8"], runpath=old.parent
    )
    venv.site.record(extension, "asr", "1.0")

    bare, audited = scene.both(venv.python, f"open {new}", f"open {extension}")

    assert bare.loaded("cudnn") == audited.loaded("cudnn") == [new, old]
    assert audited.messages[0].endswith(
        "use a build of asr for libcudnn.so.9; or try cudaaudit fix venv"
    )


def test_sites_newer_nccl_is_the_only_one(scene):
    venv = scene.venv()
    wheel = venv.site.add("libnccl.so.2", "2.27.5")
    site = scene.on_library_path().add("libnccl.so.2", "2.28.9")
    extension = scene.extension("ext.so", ["libnccl.so.2"])

    bare, audited = scene.both(venv.python, f"open {extension}", f"open {wheel}")

    assert bare.loaded("nccl") == [site, wheel]
    assert (audited.loaded("nccl"), audited.stderr) == ([site], "")


@pytest.mark.parametrize("soname", ["libnvrtc.so.12", "libcupti.so.12"])
def test_compilers_and_profilers_picked_by_path_load_as_asked(scene, soname):
    venv = scene.venv()
    wheel = venv.site.add(soname, "12.8.90")
    own = scene.directory("own").add(soname, "12.1.105")
    stem = standins.stem_of(soname)

    bare, audited = scene.both(venv.python, f"open {wheel}", f"open {own}")

    assert bare.loaded(stem) == audited.loaded(stem) == [wheel, own]
    assert audited.stderr == ""


def test_shim_that_opens_the_real_runtime_is_not_handed_itself(scene):
    real = scene.directory().add(CUDART, "12.4.127")
    shim = standins.library(scene.root / "shim" / CUDART, CUDART, "12.8.90")

    bare, audited = scene.both(scene.program(), f"open {shim}", f"inside {real}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [shim, real]


@pytest.mark.parametrize("first", ["libcudart.so", RENAMED])
def test_other_names_do_not_hand_the_soname_to_an_older_runtime(scene, first):
    venv = scene.venv()
    venv.site.add(CUDART, "12.4.127")
    system = scene.on_library_path()
    newer = system.add(CUDART, "12.8.90", link_name=True)
    standins.library(system.path / RENAMED, RENAMED, "12.1.105", symbol_version=CUDART)
    extension = scene.extension("ext.so", {CUDART: [since(CUDART, 8)]})

    bare, audited = scene.both(venv.python, f"open {first}", f"open {extension}")

    assert bare.failures == audited.failures == []
    assert (bare.loaded("cudart")[-1], audited.loaded("cudart")) == (newer, [newer])


@pytest.mark.parametrize("order", [1, -1])
def test_cuda_11_file_names_belong_to_their_soname(scene, order):
    venv = scene.venv()
    wheel = venv.site.add("libcudart.so.11.0", "11.8.89", cuda=11)
    system = scene.directory().add("libcudart.so.11.0", "11.7.99")

    bare, audited = scene.both(venv.python, *[f"open {wheel}", f"open {system}"][::order])

    assert set(bare.loaded("cudart")) == {wheel, system}
    assert (audited.loaded("cudart"), audited.stderr) == ([wheel], "")
