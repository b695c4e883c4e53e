"""The program's own environment is found, and its libraries come first."""

import pytest
from support import installs, standins
from support.standins import since
from support.toolchain import LAUNCHER

CUDART = "libcudart.so.12"


@pytest.mark.parametrize("activated", [True, False])
@pytest.mark.parametrize("ours, theirs", [(12, 13), (13, 12)])
def test_loop_over_majors_ends_in_the_conda_environment(scene, activated, ours, theirs):
    conda = scene.conda(cuda=f"{ours}.0")
    own = conda.add(f"libnvrtc.so.{ours}", f"{ours}.0.88")
    system = scene.on_library_path().add(f"libnvrtc.so.{theirs}", f"{theirs}.1.80")
    if activated:
        scene.variables["CONDA_PREFIX"] = conda.path

    for majors in ([theirs, ours], [ours]):
        bare, audited = scene.both(conda.python, *(f"open libnvrtc.so.{n}" for n in majors))
        assert bare.loaded("nvrtc") == [system] * (len(majors) - 1)
        assert (audited.loaded("nvrtc"), audited.stderr) == ([own], "")


def test_other_major_is_not_hidden_from_those_that_need_it(scene):
    conda = scene.conda(cuda="13.0")
    conda.add("libnvrtc.so.13", "13.0.88")
    system = scene.on_library_path()
    nvrtc = system.add("libnvrtc.so.12", "12.8.93")
    system.add(CUDART, "12.8.90")
    linked = scene.extension("linked.so", ["libnvrtc.so.12"])
    of_that_major = scene.extension("twelve.so", [CUDART])

    for steps in ([f"open {linked}"], [f"open {of_that_major}", "inside libnvrtc.so.12"]):
        bare, audited = scene.both(conda.python, *steps)
        assert bare.loaded("nvrtc") == audited.loaded("nvrtc") == [nvrtc]


def test_venv_of_another_major_may_use_the_systems_nvrtc(scene):
    venv = scene.venv()
    venv.site.add("libnvrtc.so.13", "13.0.88", cuda=13)
    venv.site.add("libcudart.so.13", "13.0.96", cuda=13)
    system = scene.on_library_path().add("libnvrtc.so.12", "12.8.93")

    bare, audited = scene.both(venv.python, "open libnvrtc.so.12")

    assert bare.loaded("nvrtc") == audited.loaded("nvrtc") == [system]
    assert audited.stderr == ""


def test_conda_library_is_loaded_through_its_link_in_lib(scene):
    conda = scene.conda(cuda="12.8")
    conda.add(CUDART, "12.8.90")

    bare, audited = scene.both(conda.python, f"open {CUDART}")

    assert bare.failures
    assert audited.steps == [f"opened {conda}/lib/{CUDART}"]


def test_wheels_nvjitlink_beats_an_older_one_and_the_rest_of_that_path_still_loads(scene):
    venv = scene.venv()
    jitlink = venv.site.add("libnvJitLink.so.12", "12.8.93")
    sparse = venv.site.add(
        "libcusparse.so.12",
        "12.5.8.93",
        needs={"libnvJitLink.so.12": [since("libnvJitLink.so.12", 8)]},
        runpath="$ORIGIN/../../nvjitlink/lib",
    )
    system = scene.on_library_path()
    system.add("libnvJitLink.so.12", "12.1.105")
    other = system.add("libmpi.so.40", "40.3.0")

    bare, audited = scene.both(venv.python, f"open {sparse}", "open libmpi.so.40")

    assert "undefined symbol: nvJitLinkSince8" in bare.failures[0]
    assert (audited.loaded("nvJitLink"), audited.loaded("mpi")) == ([jitlink], [other])


def test_user_site_beats_the_loaders_cache(scene):
    python = scene.program("base/bin/python3.12")
    site = installs.Site(scene.root / "home/.local/lib/python3.12/site-packages")
    own = site.add("libcupti.so.12", "12.8.90")
    cached = scene.directory().add("libcupti.so.12", "12.1.105")
    scene.loader_cache(cached.parent)

    bare, audited = scene.both(python, "open libcupti.so.12")

    assert (bare.loaded("cupti"), audited.loaded("cupti")) == ([cached], [own])


@pytest.mark.parametrize("how", ["-s", "-I", "PYTHONNOUSERSITE", "venv"])
@pytest.mark.not_explained
def test_user_site_counts_only_where_python_would_use_it(scene, how):
    python = scene.venv().python if how == "venv" else scene.program("base/bin/python3.12")
    installs.Site(scene.root / "home/.local/lib/python3.12/site-packages").add(CUDART, "12.8.90")
    system = scene.on_library_path().add(CUDART, "12.1.105")
    if how == "PYTHONNOUSERSITE":
        scene.variables[how] = "1"
    options = [how] if how.startswith("-") else []

    bare = scene.bare(python, *options, f"open {CUDART}")
    audited = scene.audited(python, *options, f"open {CUDART}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [system]


def test_venv_that_includes_system_sites_has_its_bases_wheels(scene):
    own = installs.Site(scene.root / "base/lib/python3.12/site-packages").add(CUDART, "12.8.90")
    venv = scene.venv(home=scene.root / "base/bin", system_sites=True)

    bare, audited = scene.both(venv.python, f"open {CUDART}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([], [own])


@pytest.mark.parametrize("base_is_conda", [True, False])
def test_venv_has_its_bases_lib_only_if_that_is_conda(scene, base_is_conda):
    file = scene.directory("base/lib").add(CUDART, "12.8.90")
    if base_is_conda:
        (scene.root / "base/conda-meta").mkdir()

    bare, audited = scene.both(scene.venv(home=scene.root / "base/bin").python, f"open {CUDART}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([], [file] * base_is_conda)


def test_plugin_with_no_run_path_finds_the_wheel(scene):
    venv = scene.venv()
    cudnn = venv.site.add("libcudnn.so.9", "9.10.2")
    plugin = standins.extension(venv.site.path / "ort/provider.so", ["libcudnn.so.9"])

    bare, audited = scene.both(venv.python, f"open {plugin}")

    assert "libcudnn.so.9: cannot open" in bare.failures[0]
    assert (audited.failures, audited.loaded("cudnn"), audited.stderr) == ([], [cudnn], "")


def test_dist_packages_of_a_system_python(scene):
    python = scene.program("usr/bin/python3.12")
    site = installs.Site(scene.root / "usr/local/lib/python3.12/dist-packages")
    jitlink = site.add("libnvJitLink.so.13", "13.0.88", cuda=13)

    bare, audited = scene.both(python, "open libnvJitLink.so.13")

    assert (bare.loaded("nvJitLink"), audited.loaded("nvJitLink")) == ([], [jitlink])


def test_every_wheel_in_a_site_of_its_own(scene):
    sites = [installs.Site(scene.root / f"runfiles/wheel{n}/site-packages") for n in range(3)]
    cudart = sites[1].add(CUDART, "12.8.90")
    nccl = sites[2].add("libnccl.so.2", "2.27.5")
    torch = standins.extension(
        sites[0].path / "torch/lib/libtorch.so",
        [CUDART, "libnccl.so.2"],
        rpath="$ORIGIN/../../nvidia/cuda_runtime/lib:$ORIGIN/../../nvidia/nccl/lib",
    )
    scene.variables["PYTHONPATH"] = ":".join(str(site.path) for site in sites)

    bare, audited = scene.both(scene.program("base/bin/python3.12"), f"open {torch}")

    assert bare.failures
    assert (audited.loaded("cudart"), audited.loaded("nccl")) == ([cudart], [nccl])


def test_site_that_the_requester_lies_in_serves_any_program(scene):
    site = installs.Site(scene.root / "elsewhere/site-packages")
    cudart = site.add(CUDART, "12.8.90")
    plugin = standins.extension(site.path / "plugin/plugin.so", [CUDART])

    bare, audited = scene.both(scene.program(), f"open {plugin}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([], [cudart])


def test_own_venv_beats_those_that_variables_name(scene):
    venv, other, conda = scene.venv(), scene.venv("other"), scene.conda(cuda="12.9")
    own = venv.site.add(CUDART, "12.4.127")
    others = other.site.add(CUDART, "12.8.90")
    conda.add(CUDART, "12.9.79")
    scene.variables.update(VIRTUAL_ENV=other.path, CONDA_PREFIX=conda.path)

    bare, audited = scene.both(venv.python, f"open {CUDART}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([], [own])
    assert scene.audited(scene.program(), f"open {CUDART}").loaded("cudart") == [others]


@pytest.mark.skipif(bool(LAUNCHER), reason="the kernel cannot start an emulated interpreter")
@pytest.mark.not_explained
def test_script_belongs_to_its_interpreters_venv(scene):
    venv = scene.venv()
    own = venv.site.add(CUDART, "12.8.90")
    script = scene.root / "tool"
    script.write_text(f"#!{venv.python}\n")
    script.chmod(0o755)

    bare, audited = scene.both(script, f"open {CUDART}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([], [own])


def test_bundle_beats_an_older_library_path(scene):
    bundled = scene.directory("app/lib").add(CUDART, "12.8.90")
    old = scene.on_library_path().add(CUDART, "12.4.127")
    app = scene.program("app/bin/app", [CUDART], runpath="$ORIGIN/../lib")

    bare, audited = scene.both(app)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([old], [bundled])
    assert audited.events_of("load")[0]["origin"] == "bundle"


@pytest.mark.parametrize("in_environment", [[], ["libnccl.so.2"]])
def test_whole_stack_on_the_system_is_left_alone(scene, in_environment):
    venv = scene.venv()
    system = scene.directory()
    system.add(CUDART, "12.8.90")
    system.add("libcublasLt.so.12", "12.8.4")
    system.add("libcublas.so.12", "12.8.4", needs=["libcublasLt.so.12"])
    system.add("libnccl.so.2", "2.28.9")
    scene.directory("newer").add(CUDART, "12.9.79")
    scene.library_path(system, scene.root / "newer")
    for soname in in_environment:
        venv.site.add(soname, "2.21.5")
    torch = scene.extension("torch.so", [CUDART, "libcublas.so.12", "libnccl.so.2"])

    bare, audited = scene.both(venv.python, f"open {torch}")

    assert not bare.failures
    assert (audited.stdout, audited.stderr) == (bare.stdout, "")


def test_major_and_wheel_directory_that_the_catalog_has_not_heard_of(scene):
    venv = scene.venv()
    cudart = venv.site.add("libcudart.so.15", "15.0.1", cuda=15)
    cudnn = venv.site.add("libcudnn.so.10", "10.0.1", cuda=15, directory="nvidia/cudnn/cu15/lib")
    sparse = venv.site.add(
        "libcusparse.so.14", "14.0.1", cuda=15, directory="nvidia/sparse_next/lib"
    )
    extension = scene.extension("ext.so", [file.name for file in (cudart, cudnn, sparse)])

    bare, audited = scene.both(venv.python, f"open {extension}")

    assert bare.failures
    assert [audited.loaded(s) for s in ("cudart", "cudnn", "cusparse")] == [
        [cudart],
        [cudnn],
        [sparse],
    ]


def test_toolkit_serves_a_needed_library_but_not_a_probe(scene):
    toolkit = scene.directory("toolkit/lib64").add(CUDART, "12.8.90")
    scene.mount(scene.root / "toolkit", "/usr/local/cuda-12.8")
    app, extension = scene.program(), scene.extension("ext.so", [CUDART])

    bare, audited = scene.both(app, f"open {CUDART}", f"open {extension}")

    assert len(bare.failures) == 2
    assert audited.failures == bare.failures[:1]
    assert audited.events_of("load")[0]["path"] == f"/usr/local/cuda-12.8/lib64/{CUDART}"
    assert toolkit.exists()


def test_probe_is_not_answered_with_a_second_major(scene):
    venv = scene.venv()
    new = venv.site.add("libcudart.so.13", "13.0.96", cuda=13)
    venv.site.add(CUDART, "12.8.90")

    bare, audited = scene.both(venv.python, f"open {new}", f"open {CUDART}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [new]


def test_on_jetson_the_system_comes_first(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    system = scene.on_library_path().add(CUDART, "12.6.68")
    assert scene.audited(venv.python, f"open {CUDART}").loaded("cudart") == [wheel]
    scene.etc("nv_tegra_release").write_text("# R36 (release)\n")

    bare, audited = scene.both(venv.python, f"open {CUDART}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [system]


@pytest.mark.skipif(bool(LAUNCHER), reason="an emulated program cannot start this machine's shell")
@pytest.mark.not_explained
def test_package_installed_while_the_program_runs_is_found(scene):
    venv = scene.venv()
    venv.site.add(CUDART, "12.8.90")
    installs.Site(scene.root / "download").add("libnccl.so.2", "2.27.5")
    install = f"shell cp -r {scene.root}/download/nvidia {venv.site.path}"

    audited = scene.audited(venv.python, "open libnccl.so.2", install, "open libnccl.so.2")
    bare = scene.bare(venv.python, "open libnccl.so.2")

    assert len(audited.failures) == len(bare.failures) == 1
    assert audited.loaded("nccl") == [venv.site.path / "nvidia/nccl/lib/libnccl.so.2"]


def test_free_threaded_conda_python(scene):
    conda = scene.conda()
    (conda.path / "lib/python3.12").rename(conda.path / "lib/python3.12t")
    own = installs.Site(conda.path / "lib/python3.12t/site-packages").add(CUDART, "12.8.90")

    bare, audited = scene.both(conda.python, f"open {CUDART}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([], [own])


def test_toolkit_inside_a_conda_prefix_at_usr_local_is_the_systems(scene):
    scene.conda(cuda="12.8")
    scene.directory("conda/cuda/lib64").add(CUDART, "12.8.90")
    scene.mount(scene.root / "conda", "/usr/local")
    scene.library_path("/usr/local/cuda/lib64")
    scene.policy("forbid: system")

    bare, audited = scene.both("/usr/local/bin/python", f"open {CUDART}")

    assert not bare.failures and "is forbidden" in audited.failures[0]
