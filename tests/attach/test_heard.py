"""The module's messages reach sys.stderr, and its advice on a failed load is on the exception."""

import pytest
from attach.kit import CUDART

MISSING = "needs libcudart.so.12"
TRY = """
import contextlib, ctypes, io, json, sys
def attempt():
    try:
        {}
    except Exception as error:
        return getattr(error, "__notes__", [])
with contextlib.redirect_stderr(io.StringIO()) as stream:
    notes = [attempt(), attempt()]
print(repr([notes, stream.getvalue()]))
"""


@pytest.fixture(params=["attached", "in LD_AUDIT"])
def python(request, scene, enabled):
    if request.param == "in LD_AUDIT":
        scene.variables["LD_AUDIT"] = enabled.module
    return enabled


@pytest.mark.parametrize("how", ["import extension", "ctypes.CDLL({!r})"], ids=["import", "ctypes"])
def test_each_failed_try_has_the_note_and_stderr_has_it_once(python, how):
    extension = python.add_extension(8)

    run = python.run(TRY.format(how.format(str(extension))))

    ((first,), (second,)), stream = eval(run.stdout)
    assert first.startswith("cudaaudit: ") and CUDART in first and "hint:" in first
    assert (second, stream, run.stderr) == (first, first + "\n", "")


def test_load_that_works_says_nothing_and_other_errors_get_no_note(python):
    python.site.add(CUDART, "12.8.90")
    python.add_extension(8)

    run = python.run(TRY.format("import extension") + "import extension")

    assert eval(run.stdout) == [[[], []], ""]
    assert run.stderr.endswith("LookupError: linked\n")


def test_pytest_shows_the_advice(scene, python):
    python.borrow_tools()
    python.add_extension(8)
    (scene.root / "test_it.py").write_text("def test_it():\n    import extension\n")

    run = scene.execute(python.python, "-m", "pytest", "-pno:cacheprovider", "test_it.py")

    assert "E       cudaaudit: " in run.stdout, run
    assert "cudaaudit: " in run.stdout.split("Captured stderr call")[1]


def test_load_by_c_code_is_heard_after_descriptor_2_is_replaced(scene, python):
    opener = scene.extension("opener.so")
    needy = python.add_extension(8)
    code = f"""
import ctypes, io, os, sys
opener = ctypes.CDLL("{opener}")
os.dup2(os.open("data", os.O_WRONLY | os.O_CREAT), 2)
sys.stderr = io.StringIO()
opener.stand_in_open(b"{needy}")
for _ in range(10): pass
print(sys.stderr.getvalue())
"""

    run = python.run(code)

    assert run.stdout.startswith("cudaaudit: ") and CUDART in run.stdout
    assert (scene.root / "data").read_text() == ""


def test_message_survives_a_library_that_crashes_as_it_loads(scene, python):
    python.site.add(CUDART, "12.8.90")
    crash = "__attribute__((constructor)) void crash(void) { __builtin_trap(); }"
    library = scene.extension("crash.so", [CUDART], source=crash)

    run = python.run(f"import ctypes; ctypes.CDLL('{library}')", CUDAAUDIT_LOG="info")

    assert run.status != 0 and f"cudaaudit: {CUDART} for crash.so" in run.stderr


@pytest.mark.parametrize("stream", ["None", "object()"])
def test_python_with_no_usable_stderr_still_gets_its_exception(enabled, stream):
    enabled.add_extension(8)
    code = f"import sys; sys.stderr = {stream}\ntry: import extension\n"
    code += "except ImportError as error: print(len(error.__notes__))\nsys.stderr = sys.__stderr__"

    run = enabled.run(code)

    assert (run.status, run.stdout, run.stderr) == (0, "1\n", "")
