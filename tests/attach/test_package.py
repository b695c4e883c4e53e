"""The Python package."""

import json
import signal

import pytest
from attach.kit import CUDART, IS_ON
from support.toolchain import ROOT

ATTACH = "import cudaaudit; cudaaudit.attach({})"


def test_running_kernel_is_fixed_explained_and_checked(scene, installed):
    installed.borrow_tools()
    wheel = installed.site.add(CUDART, "12.8.90")
    scene.on_library_path().add(CUDART, "12.4.127")
    installed.add_extension(8)
    scene.extension("venv/lib/<b>.so", ["libcublas.so.12"])

    before, attach, after, unfixable, loaded, check = installed.notebook(
        "import extension",
        ATTACH.format(""),
        "import extension",
        "import ctypes; ctypes.CDLL('venv/lib/<b>.so')",
        "cudaaudit.loaded()",
        "cudaaudit.check()",
    )

    assert "undefined symbol" in before["error"] and attach == {"stdout": "", "stderr": ""}
    assert "linked" in after["error"]
    assert "cudaaudit: " in unfixable["error"] and "libcublas.so.12" in unfixable["stderr"]
    assert str(wheel) in loaded["text/html"]
    assert "<table" in check["text/html"] and "module fixes" in check["text/html"]
    assert "module fixes: " in check["text/plain"]


def test_attaching_twice_is_once(scene, installed):
    installed.site.add(CUDART, "12.8.90")
    code = f"{ATTACH.format('')}; cudaaudit.attach(); import ctypes; ctypes.CDLL('{CUDART}')"

    run = installed.run(code, CUDAAUDIT_TRACE=scene.root / ".trace")

    assert [event["event"] for event in run.events] == ["policy", "request", "load"]


def test_policy_is_obeyed(scene, installed):
    scene.on_library_path().add(CUDART, "12.4.127")
    (scene.root / "mine.yaml").write_text("forbid: system")
    policy = "__import__('pathlib').Path('mine.yaml')"

    run = installed.run(f"{ATTACH.format(policy)}; import ctypes; ctypes.CDLL('{CUDART}')")

    assert "is forbidden (mine.yaml:1)" in run.stderr


@pytest.mark.parametrize(
    "argument, variables, cause",
    [
        ("'absent.yaml'", {}, "absent.yaml: cannot read the policy"),
        ("", {"CUDAAUDIT_CURES": "off"}, "CUDAAUDIT_CURES=off"),
        ("", {"CUDAAUDIT_MODE": "off"}, "CUDAAUDIT_MODE=off"),
    ],
)
def test_refusal_names_its_cause_and_a_later_try_works(installed, argument, variables, cause):
    code = f"""
import cudaaudit, os
try: cudaaudit.attach({argument})
except cudaaudit.Error as error: print(error)
{IS_ON}
for name in {list(variables)}: del os.environ[name]
cudaaudit.attach()
{IS_ON}
"""

    said, before, after = installed.run(code, **variables).stdout.splitlines()

    assert cause in said and (before, after) == ("False", "True")


def test_missing_module_is_named(installed):
    installed.module.unlink()

    run = installed.run(ATTACH.format(""))

    assert "cudaaudit.Error: lib/cudaaudit.so is not installed" in run.stderr


def test_library_path_is_the_one_that_the_loader_read(scene, installed):
    first = scene.on_library_path().add(CUDART, "12.4.127")
    later = scene.directory("later")
    later.add(CUDART, "12.8.90")
    code = f"import os; os.environ['LD_LIBRARY_PATH'] = '{later}'; os.chdir('/')\n"
    code += f"{ATTACH.format('')}; import ctypes; ctypes.CDLL('{CUDART}')"

    run = installed.run(code, CUDAAUDIT_TRACE=scene.root / ".trace")

    (request,) = run.events_of("request")
    assert (request["action"], request["path"]) == ("keep", str(first.parent / CUDART))
    assert run.events_of("load")[0]["path"].startswith(str(first.parent))


def test_copy_that_is_loaded_already_stays_and_is_explained(scene, installed):
    installed.site.add(CUDART, "12.8.90")
    scene.on_library_path().add(CUDART, "12.4.127")
    installed.add_extension(8)

    run = installed.run(
        f"import ctypes; ctypes.CDLL('{CUDART}'); {ATTACH.format('')}; import extension"
    )

    note = run.stderr.split("ImportError")[1]
    assert "12.4.127" in note and "restart" in note.lower(), note


def test_loaded_and_check_give_typed_results(scene, installed):
    wheel = installed.site.add(CUDART, "12.8.90")
    installed.add_extension(9)
    code = f"""
import ctypes, cudaaudit, json
nothing = cudaaudit.loaded()
ctypes.CDLL("{wheel}")
(one,) = cudaaudit.loaded()
report = cudaaudit.check()
print(json.dumps([nothing, one.library, one.version, one.path, report.target, report.ok]))
print(json.dumps([[f.kind, f.message, f.hint] for f in report.findings]))
cudaaudit.check("-absent")
"""

    run = installed.run(code)

    facts, findings = map(json.loads, run.stdout.splitlines())
    assert facts == [[], "cudart", "12.8.90", str(wheel), str(installed.path), False]
    direct = json.loads(scene.command("check", "--json", installed.path).stdout)["findings"]
    assert findings == [[f["kind"], f["message"], f["hint"]] for f in direct] != []
    assert "cudaaudit.Error: -absent: No such file or directory" in run.stderr


def test_report_keeps_unknown_fields_and_text_stays_text(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python")
    from cudaaudit import Report

    item = {"kind": "new", "message": "<script>\x1b", "hint": "a && b", "later": 1}
    remedy = [{"action": "install", "package": "torch"}]
    raw = {"target": "<i>", "status": 0, "policy": None, "files": 1, "findings": [], "more": 2}

    report = Report.from_json({**raw, "notes": [{**item, "remedy": remedy}]})

    (note,) = report.notes
    assert (report.raw["more"], note.raw["later"], note.remedy) == (2, 1, remedy)
    assert "&lt;script&gt;\\x1b" in report._repr_html_() and "<i>" not in report._repr_html_()
    assert str(report) == "<i>: no findings, 1 note\nnote: <script>\\x1b\n  hint: a && b"


def test_table_suggests_attaching_only_where_the_module_is_off(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python")
    from cudaaudit import Report

    def table(hint):
        finding = {"kind": "shadowed", "message": "m", "fixed": True, "hint": hint}
        raw = {"target": "t", "status": 0, "policy": None, "files": 1, "findings": [finding]}
        return Report.from_json(raw)._repr_html_()

    assert "attach()" in table("cudaaudit enable .venv")
    assert "attach()" not in table(None)
    monkeypatch.setattr("sys._cudaaudit", print, raising=False)
    assert "attach()" not in table("cudaaudit enable .venv")


def test_python_m_is_the_command(scene, installed):
    ignored = "grep SigIgn /proc/self/status; exit 7"

    run = scene.execute(installed.python, "-m", "cudaaudit", "run", "--", "sh", "-c", ignored)

    assert run.status == 7
    assert not int(run.stdout.split()[1], 16) & 1 << signal.SIGPIPE - 1


def test_copy_that_was_replaced_before_attaching_is_not_taken_for_the_new_file(scene, installed):
    loaded = installed.site.add(CUDART, "12.4.127")
    newer = scene.directory("staged").add(CUDART, "12.8.90").resolve()
    installed.add_extension(8)
    upgrade = f"import ctypes, os; ctypes.CDLL('{loaded}'); os.rename('{newer}', '{loaded}')"

    run = installed.run(f"{upgrade}; {ATTACH.format('')}; import extension")

    assert "replaced on disk since it was loaded" in run.stderr


def test_attaching_survives_clearenv(installed):
    run = installed.run(
        f"import ctypes; ctypes.CDLL(None).clearenv(); {ATTACH.format('')}; print(1)"
    )

    assert (run.status, run.stdout) == (0, "1\n"), run
