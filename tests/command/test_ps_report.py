"""cudaaudit ps and report"""

import contextlib
import json
import subprocess
from pathlib import Path

import pytest
from harm import kit
from support import standins
from support.toolchain import COMMAND, MODULE

CUDART = "libcudart.so.12"
NCCL = "libnccl.so.2"
STORED = Path(__file__).parent / "stored"


@contextlib.contextmanager
def running(program, *steps, **variables):
    """The probe, held after its steps until its input closes."""
    command = [program, *steps, "shell echo ready; exec cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=variables, text=True, **pipes) as process:
        assert "ready\n" in iter(process.stdout.readline, "")
        yield process.pid
        process.communicate()


def ps(*arguments):
    return subprocess.run([COMMAND, "ps", *map(str, arguments)], capture_output=True, text=True)


def test_ps_flags_duplicates_deleted_files_and_unaudited_processes(scene):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    old = scene.directory("old toolkit").add(CUDART, "12.4.127")
    steps = [f"open {wheel}", f"open {old}"]

    with (
        running(venv.python, *steps) as bare,
        running(venv.python, *steps, LD_AUDIT=MODULE) as audited,
    ):
        old.unlink()
        healthy, text, everyone = ps(audited), ps(bare), ps("--json")

    assert (healthy.returncode, text.returncode, everyone.returncode) == (0, 1, 1)
    assert healthy.stdout.startswith(f"{audited} python\n  cudart  12.8.90 ")
    assert text.stdout.startswith(f"{bare} python  (not audited)\n")
    assert "12.4.127  duplicate, deleted" in text.stdout
    document = json.loads(everyone.stdout)
    assert set(document) == {"v", "processes", "unreadable"}
    processes = {process["pid"]: process for process in document["processes"]}
    library = {"library": "cudart", "version": "12.8.90", "path": str(wheel), "deleted": False}
    assert processes[audited] == {
        "pid": audited,
        "command": "python",
        "audited": True,
        "libraries": [{**library, "duplicate": False}],
    }
    assert {**library, "duplicate": True} in processes[bare]["libraries"]


@pytest.mark.parametrize("pid", ["999999999", "python"])
def test_ps_of_no_such_process(pid):
    result = ps(pid)

    assert result.returncode == 2 and "No such process" in result.stderr


@pytest.fixture
def job(scene):
    """Runs a rank, and returns its trace's name."""
    venv = scene.venv()
    venv.site.add(CUDART, "12.8.90")
    venv.site.add("libnccl.so.2", "2.27.5")

    def rank(number, *steps, **variables):
        steps = steps or (f"open {CUDART}", "open libnccl.so.2")
        scene.audited(venv.python, *steps, RANK=number, CUDAAUDIT_TRACE="job.jsonl", **variables)
        return "job.jsonl"

    return rank


def test_report_of_a_uniform_job(scene, job):
    for number in range(3):
        trace = job(number)
    job(None, f"open {CUDART}")
    job(1, "open libnccl.so.2")

    run = scene.command("report", trace)

    assert (run.status, run.stderr) == (0, "")
    assert run.stdout.startswith("5 processes on 1 host, 3 stacks\n\nLoaded by ranks 0-2\n")
    assert "changed: libcudart.so.12" in run.stdout


@pytest.mark.parametrize("ranks, odd", [(4, 2), (2, 0), (2, 1)])
def test_report_names_the_odd_rank(scene, job, ranks, odd):
    site = scene.directory().add("libnccl.so.2", "2.28.9")
    for number in range(ranks):
        trace = job(number, LD_LIBRARY_PATH=site.parent if number == odd else None)

    run = scene.command("report", trace)
    document = json.loads(scene.command("report", "--json", trace).stdout)

    assert run.status == 1 and f"Different in rank {odd} on " in run.stdout
    assert "+ libnccl.so.2  2.28.9" in run.stdout and "- libnccl.so.2  2.27.5" in run.stdout
    assert set(document) == {"v", "processes", "hosts", "skipped_lines", "stacks", "events"}
    usual, different = document["stacks"]
    assert (usual["differs"], different["differs"]) == (False, True)
    assert set(different["processes"][0]) == {"host", "pid", "rank", "program"}
    assert set(different["libraries"][0]) == {"library", "soname", "version", "origin", "path"}
    assert [process["rank"] for process in different["processes"]] == [odd]


def test_report_names_a_rank_that_lacks_a_library(scene, job):
    job(0), job(1)

    run = scene.command("report", job(2, f"open {CUDART}"))

    assert run.status == 1 and "Different in rank 2" in run.stdout


def test_report_fails_on_a_duplicate_and_on_a_refused_needed_library(scene, job):
    newer = scene.directory().add(CUDART, "12.9.79")
    extension = standins.extension(scene.root / "ext.so", [CUDART])
    policy = scene.root / "no.yaml"
    policy.write_text("forbid: env")

    def faults(trace):
        run = scene.command("report", "--json", trace)
        (scene.root / trace).unlink()
        return run.status, [e["kind"] for e in json.loads(run.stdout)["events"] if e["fault"]]

    assert faults(job(0, f"open {CUDART}", f"open {newer}")) == (1, ["duplicate"])
    assert faults(job(0, f"open {extension}", CUDAAUDIT_POLICY=policy)) == (1, ["refused"])
    assert faults(job(0, f"open {CUDART}", CUDAAUDIT_POLICY=policy)) == (0, [])


def reported(scene, trace):
    """The name and detail of each kind of event. The text must say the same as the JSON."""
    events = json.loads(scene.command("report", "--json", trace).stdout)["events"]
    text = scene.command("report", trace).stdout
    assert all(f"{event['kind']}: {event['name']}" in text for event in events), text
    return {event["kind"]: (event["name"], event["detail"]) for event in events}


@pytest.mark.parametrize("mode, kind", [("enforce", "changed"), ("observe", "would_change")])
def test_report_names_the_copy_that_the_loader_would_have_taken(scene, mode, kind):
    venv = scene.venv()
    wheel = venv.site.add(CUDART, "12.8.90")
    old = scene.on_library_path().add(CUDART, "12.4.127").with_name(CUDART)
    for trace, variables in ("shadowed", {}), ("unreachable", {"LD_LIBRARY_PATH": None}):
        variables.update(CUDAAUDIT_TRACE=trace, CUDAAUDIT_MODE=mode)
        scene.audited(venv.python, f"open {CUDART}", **variables)

    assert reported(scene, "shadowed") == {kind: (CUDART, f"{wheel}, instead of {old}")}
    assert reported(scene, "unreachable") == {kind: (CUDART, f"{wheel}, instead of nothing")}
    assert f"instead of {old}" in scene.command("report", "shadowed").stdout


def test_report_gives_the_details_of_copies_that_do_not_fit(scene):
    old, new = scene.directory("old"), scene.directory("new")
    first, second = old.add(CUDART, "12.4.127"), new.add(CUDART, "12.9.79")
    stray = old.add("libcublasLt.so.12", "12.4.5")
    blas = new.add("libcublas.so.12", "12.9.1", needs=["libcublasLt.so.12"])
    symbol = standins.since(CUDART, 8)
    late, lost = scene.extension("late.so", {CUDART: [symbol]}), scene.extension("lost.so", [NCCL])
    steps = (f"open {file}" for file in (first, late, second, blas, lost))

    scene.audited(scene.program(), *steps, CUDAAUDIT_TRACE="t", LD_PRELOAD=stray)

    assert reported(scene, "t") == {
        "symbol": ("cudart", f"late.so needs {symbol}, which {first} lacks"),
        "duplicate": ("cudart", f"{second}, after {first}"),
        "split": ("cublas", f"{blas}, after {stray}"),
        "missing": (NCCL, "needed by lost.so"),
    }


def test_report_gives_the_details_of_a_broken_policy(scene, job):
    policy = scene.policy("forbids: env")

    events = reported(scene, job(0, f"open {scene.extension('ext.so', [CUDART])}"))

    name, error = events["broken_policy"]
    assert name == policy.name and "unknown key" in error
    assert events["refused"] == (CUDART, f"needed by ext.so: {error}")


def test_report_says_why_the_module_stepped_aside(scene):
    program = kit.program(scene, "toucher.c", [kit.misaligned(scene)])
    scene.audited(program, CUDAAUDIT_TRACE="t")

    name, cause = reported(scene, "t")["aside"]

    assert name == "toucher" and "libmisaligned.so" in cause


def test_cut_off_last_line_is_skipped_with_a_warning(scene, job):
    trace = scene.root / job(0)
    lines = trace.read_text().count("\n")
    trace.write_text(trace.read_text()[:-20])

    run = scene.command("report", trace)

    assert run.status == 0 and "libcudart.so.12  12.8.90" in run.stdout
    assert run.stderr == f"cudaaudit: {trace}:{lines}: skipped a last line that is cut off\n"


@pytest.mark.parametrize("content, said", [(None, "No such file"), (b"a,b\n", "not a cudaaudit")])
def test_what_is_no_trace_is_an_error(scene, content, said):
    if content:
        (scene.root / "file").write_bytes(content)

    run = scene.command("report", "file")

    assert run.status == 2 and said in run.stderr


def test_odd_characters_come_through_a_trace(scene):
    name = 'é😀"\\\x85\u2028\x1b: #x'
    system = scene.on_library_path("system")
    system.add(CUDART, "12.4.127")
    app = scene.program(f"{name}/app")
    scene.audited(app, f"open {CUDART}", CUDAAUDIT_TRACE="t")

    document = json.loads(scene.command("report", "--json", "t").stdout)

    assert document["stacks"][0]["processes"][0]["program"] == str(app)


def test_trace_of_format_1_with_fields_and_events_from_a_later_release(scene):
    run = scene.command("report", STORED / "trace-1.jsonl")

    assert (run.status, run.stderr) == (1, "")
    assert "3 processes on 2 hosts" in run.stdout and "Different in rank 2 on gpu02" in run.stdout


def test_report_names_a_rank_that_could_load_nothing(scene, job):
    job(0), job(1)

    run = scene.command("report", job(2, "open libcudart.so.13"))

    assert run.status == 1 and "Different in rank 2" in run.stdout
