"""The environment as Python sees it: .pth files, and uv's temporary venvs."""

import pytest

CUDART = "libcudart.so.12"
OPEN = f"open {CUDART}"


@pytest.mark.parametrize(
    "line",
    [
        "{site}",
        "# a comment\r\n\r\n../../../../project/lib/python3.12/site-packages  \r",
        'import site; site.addsitedir("{site}")',
        "import site; site.addsitedir('/nowhere'); site.addsitedir(r'{site}')",
    ],
)
def test_site_that_a_pth_file_adds(scene, line):
    own = scene.venv("project").site.add(CUDART, "12.8.90")
    venv = scene.venv()
    (venv.site.path / "more.pth").write_text(line.format(site=own.parents[3]) + "\n")
    old = scene.on_library_path().add(CUDART, "12.4.127")

    bare, audited = scene.both(venv.python, OPEN)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([old], [own])


@pytest.mark.parametrize(
    "name, line",
    [
        ("more.pth", "# {site}"),
        (".hidden.pth", "{site}"),
        ("more.pth", "import os; os.system('touch ran'); print('{site}')"),
        ("more.pth", "import site; site.addsitedir('{site}' + '-other')"),
        ("more.pth", "import site; site.addsitedir('{site}"),
        ("more.pth", "import site; site.addsitedir('{own}')"),
    ],
)
def test_what_python_would_not_add_or_would_have_to_compute_is_left(scene, name, line):
    site = scene.venv("project").site.add(CUDART, "12.8.90").parents[3]
    venv = scene.venv()
    (venv.site.path / name).write_text(line.format(site=site, own=venv.site.path))
    old = scene.on_library_path().add(CUDART, "12.4.127")

    bare, audited = scene.both(venv.python, OPEN)

    assert bare.loaded("cudart") == audited.loaded("cudart") == [old]
    assert not (scene.root / "ran").exists()


def test_temporary_venv_has_the_projects_libraries_and_policy(scene):
    project, overlay = scene.venv("project"), scene.venv("overlay")
    own = project.site.add(CUDART, "12.4.127")
    with open(overlay.path / "pyvenv.cfg", "a") as settings:
        print(f"extends-environment = {project.path}", file=settings)
    (project.path / "etc/cudaaudit").mkdir(parents=True)
    (project.path / "etc/cudaaudit/policy.yaml").write_text("forbid: system\n")
    newer = scene.on_library_path().add(CUDART, "12.8.90")

    for step in OPEN, f"open {own}":
        audited = scene.audited(overlay.python, step)
        assert (audited.loaded("cudart"), audited.stderr) == ([own], "")
    assert scene.bare(overlay.python, OPEN).loaded("cudart") == [newer]


@pytest.mark.parametrize(
    "wheel, spared",
    [
        ("cupy_cuda13x-14.0.0", True),
        ("cuda_bindings-13.0.3", True),
        ("jax_cuda13_plugin-0.8.0", True),
        ("mine-1.0+cu130", True),
        ("cupy_cuda12x-14.0.0", False),
        ("cuda_bindings-12.9.2", False),
        ("cuda_pathfinder-13.0", False),
    ],
)
def test_probe_for_a_major_that_a_wheel_is_built_for_ends_in_the_system(scene, wheel, spared):
    conda = scene.conda(cuda="12.9")
    conda.add("libnvrtc.so.12", "12.9.86")
    (conda.site.path / f"{wheel}.dist-info").mkdir()
    systems = scene.on_library_path().add("libnvrtc.so.13", "13.0.88")

    bare, audited = scene.both(conda.python, "open libnvrtc.so.13")

    assert (bare.loaded("nvrtc"), audited.loaded("nvrtc")) == ([systems], [systems] * spared)
