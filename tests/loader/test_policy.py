"""What a policy does, where it is found, and how far it is trusted."""

import os

import pytest
from support import standins

CUDART = "libcudart.so.12"
OPEN = f"open {CUDART}"


@pytest.fixture
def two(scene):
    """A venv with cudart 12.8, and 12.4 on LD_LIBRARY_PATH."""
    venv = scene.venv()
    return venv, venv.site.add(CUDART, "12.8.90"), scene.on_library_path().add(CUDART, "12.4.127")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o644)
    return path


@pytest.mark.parametrize(
    "policy, winner",
    [
        ("", "env"),
        ("prefer: system", "system"),
        ("prefer: [./nowhere, system, env]", "system"),
        ("prefer: ./site", "site"),
        ("prefer: ${SITE}/lib64", "site"),
        ("prefer: ~/../site", "site"),
        ("{prefer: ./site, forbid: system}", "site"),
        ("forbid: env", "system"),
        ("forbid: ./venv", "system"),
        ("{prefer: system, require: {at_least: 12.5}}", "env"),
        ("{prefer: system, libraries: {cudart: {prefer: env}}}", "env"),
        ("{forbid: [env, system], libraries: {cudart: {forbid: []}}}", "env"),
        ("libraries: {cudart: ignore}", "system"),
        ("mode: off", "system"),
    ],
)
def test_policy_picks(scene, two, policy, winner):
    venv, wheel, system = two
    site = scene.directory("site/lib64").add(CUDART, "12.2.140")
    (scene.root / "home").mkdir()
    scene.variables["SITE"] = scene.root / "site"
    scene.policy(policy)

    bare, audited = scene.both(venv.python, OPEN)

    assert bare.loaded("cudart") == [system]
    assert audited.loaded("cudart") == [{"env": wheel, "system": system, "site": site}[winner]]
    assert audited.stderr == ""


def test_require_the_environments_major_lets_only_that_one_open(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    system = scene.on_library_path().add("libcudart.so.13", "13.0.96")
    scene.library_path(system.parent, wheel.parent)
    scene.policy("require: {major: env}")

    bare, audited = scene.both(venv.python, OPEN, "open libcudart.so.13")

    assert bare.loaded("cudart") == [wheel, system]
    assert (audited.loaded("cudart"), audited.stderr) == ([wheel], "")
    assert "not of the required CUDA major, 12 (named.yaml:1)" in audited.failures[0]


@pytest.mark.parametrize("majors, cause", [([], "no CUDA major"), ([12, 13], "more than one")])
def test_environments_major_must_be_one(scene, majors, cause):
    venv = scene.venv()
    for major in majors:
        venv.site.add(f"libcudart.so.{major}", f"{major}.0.1", cuda=major)
    system = scene.on_library_path().add(CUDART, "12.4.127")
    policy = scene.policy("require:\n  major: env")

    bare, audited = scene.both(venv.python, OPEN)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [])
    assert audited.messages[0].startswith(f"{policy}:2:10: ") and cause in audited.messages[0]


@pytest.mark.parametrize("how", ["soname", "link name", "path", "full version", "LD_PRELOAD"])
def test_forbidden_copy_does_not_load_however_it_is_asked_for(scene, how):
    system = scene.on_library_path().add(CUDART, "12.4.127", link_name=True)
    name = {"soname": CUDART, "link name": "libcudart.so", "full version": system.name}
    steps = [f"open {name.get(how, system)}"] * (how != "LD_PRELOAD")
    scene.policy("# why\nforbid: system")

    bare, audited = scene.both(
        scene.program(), *steps, LD_PRELOAD=system if how == "LD_PRELOAD" else None
    )

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [])
    assert "is forbidden (named.yaml:2)" in "".join(audited.failures) + audited.stderr


def test_observe_reports_and_changes_nothing(scene, two):
    venv, wheel, system = two

    bare, audited = scene.both(venv.python, OPEN, "close", OPEN, CUDAAUDIT_MODE="observe")

    assert audited.stdout == bare.stdout
    (message,) = audited.messages
    assert message.startswith("observing; would answer libcudart.so.12")
    request = audited.events_of("request")[0]
    assert (request["action"], request["enforced"]) == ("redirect", False)
    assert (request["path"], request["original"]) == (str(wheel), f"{system.parent}/{CUDART}")
    assert len(audited.events_of("load")) == 2


def test_mode_variable_overrides_the_policy(scene, two):
    venv, wheel, system = two
    scene.policy("mode: off")

    assert scene.audited(venv.python, OPEN).loaded("cudart") == [system]
    assert scene.audited(venv.python, OPEN, CUDAAUDIT_MODE="enforce").loaded("cudart") == [wheel]
    assert (
        "CUDAAUDIT_MODE=of is ignored"
        in scene.audited(venv.python, OPEN, CUDAAUDIT_MODE="of").stderr
    )


def test_first_policy_in_the_order_is_used_alone(scene, two):
    venv, _, _ = two
    scene.cwd = scene.root / "project/src"
    scene.cwd.mkdir(parents=True)
    files = [
        scene.policy(""),
        write(scene.root / "project/policy.yaml", "cudaaudit: 1"),
        write(scene.root / "policy.yaml", "prefer: env"),
        write(venv.path / "etc/cudaaudit/policy.yaml", ""),
        write(scene.etc("cudaaudit/policy.yaml"), ""),
    ]
    for file in [*map(str, files[:-1]), "/etc/cudaaudit/policy.yaml", None]:
        run = scene.audited(venv.python, "cd /", OPEN)
        assert [event["file"] for event in run.events_of("policy")] == [file]
        scene.variables.pop("CUDAAUDIT_POLICY", None)
        if files:
            files.pop(0).unlink()


@pytest.mark.parametrize(
    "text", ["version: 2\nmode: strict\n", "{{- if .Values.on }}\nkind: Policy\n{{- end }}\n", ""]
)
def test_another_tools_policy_is_passed_over_silently(scene, two, text):
    venv, wheel, system = two
    write(scene.root / "policy.yaml", text)
    scene.cwd = venv.path

    bare, audited = scene.both(venv.python, OPEN)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [wheel])
    assert audited.stderr == ""


def test_unmarked_file_that_looks_meant_for_us_gets_a_warning(scene, two):
    venv, wheel, _ = two
    write(scene.root / "policy.yaml", "prefer: sytem\n")

    audited = scene.audited(venv.python, OPEN)

    assert audited.loaded("cudart") == [wheel]
    assert "policy.yaml:1:9" in audited.stderr and "no 'cudaaudit: 1' line" in audited.stderr


@pytest.mark.parametrize("flaw", ["others can write", "another user owns"])
def test_found_policy_must_be_the_users(scene, two, flaw):
    venv, wheel, system = two
    file = write(scene.root / "policy.yaml", "prefer: system")
    assert scene.audited(venv.python, OPEN).loaded("cudart") == [system]
    if flaw == "others can write":
        file.chmod(0o666)
    elif os.geteuid() == 0:
        os.chown(file, 12345, 12345)
    else:
        pytest.skip("only root can give a file away")

    audited = scene.audited(venv.python, OPEN)

    assert audited.loaded("cudart") == [wheel]
    assert flaw in audited.stderr and f"CUDAAUDIT_POLICY={file}" in audited.stderr


def test_found_policy_cannot_bring_in_its_own_code(scene, two):
    venv, wheel, _ = two
    planted = scene.directory("planted").add(CUDART, "12.9.79")
    file = write(scene.root / "policy.yaml", "libraries: {cudart: {prefer: ./planted}}")

    found = scene.audited(venv.python, OPEN)
    named = scene.audited(venv.python, OPEN, CUDAAUDIT_POLICY=file)

    assert (found.loaded("cudart"), named.loaded("cudart")) == ([wheel], [planted])
    assert f"CUDAAUDIT_POLICY={file}" in found.stderr


def test_broken_policy_refuses_cuda_and_says_where(scene, two):
    venv, _, system = two
    policy = scene.policy("cudaaudit: 1\nprefer: env\nforbid: sistem\n")
    cause = (
        f"{policy}:3:9: unknown place (a directory has a / in it) 'sistem'; did you mean 'system'?"
    )

    bare, audited = scene.both(venv.python, OPEN, OPEN)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [])
    assert audited.messages == [cause]
    assert cause in audited.failures[0]


def test_broken_policy_touches_no_program_that_asks_for_no_cuda(scene):
    scene.policy("prefer: [")
    other = standins.extension(scene.root / "libcurl.so.4")

    bare, audited = scene.both(scene.program(), f"open {other}")

    assert (audited.stdout, audited.stderr, audited.events) == (bare.stdout, "", [])


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda path: None, "no such file"),
        (os.mkdir, "it is a directory"),
        (os.mkfifo, "not a regular file"),
        (lambda path: os.symlink("/dev/zero", path), "not a regular file"),
    ],
)
def test_named_policy_that_cannot_be_read(scene, two, make, cause):
    venv, _, system = two
    make(scene.root / "odd.yaml")

    bare, audited = scene.both(venv.python, OPEN, CUDAAUDIT_POLICY="odd.yaml")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [])
    assert f"odd.yaml: cannot read the policy: {cause}" in audited.stderr


def test_found_policy_that_is_a_fifo_does_not_block(scene, two):
    venv, wheel, _ = two
    os.mkfifo(scene.root / "policy.yaml")

    assert scene.audited(venv.python, OPEN).loaded("cudart") == [wheel]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_policy_saved_on_windows(scene, two, encoding):
    venv, _, system = two
    site = scene.directory("Données du site").add(CUDART, "12.2.140")
    scene.policy("CudaAudit: '1'\r\nPrefer: ./Données du site\r\n".encode(encoding))

    bare, audited = scene.both(venv.python, OPEN)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [site])


def test_written_prefer_overrides_ld_preload(scene, two):
    venv, wheel, system = two
    scene.policy("prefer: env")

    bare, audited = scene.both(venv.python, LD_PRELOAD=system)

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([system], [wheel])


def test_forbidden_needed_path_is_refused_while_another_copy_is_loaded(scene, two):
    venv, wheel, system = two
    extension = scene.extension("ext.so", {(str(system), CUDART): ["cudaSince0"]})
    scene.policy("forbid: system")

    bare, audited = scene.both(venv.python, f"open {wheel}", f"open {extension}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([wheel, system], [wheel])
    assert "is forbidden" in audited.failures[0]


@pytest.mark.not_explained
def test_bundles_builtins_are_not_the_systems(scene):
    bundle = scene.directory("app/lib")
    bundle.add("libnvrtc.so.13", "13.0.88")
    builtins = bundle.add("libnvrtc-builtins.so.13.0", "13.0.88")
    app = scene.program("app/bin/app", runpath="$ORIGIN/../lib")
    scene.policy("forbid: system")

    bare, audited = scene.both(app, "open libnvrtc.so.13", "inside libnvrtc-builtins.so.13.0")

    assert (bare.loaded("nvrtc-builtins"), audited.loaded("nvrtc-builtins")) == ([], [builtins])
