"""Real software of this machine runs under the module as it does without."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harm import kit
from harm.kit import NO_ROOM, cures, outcome, three_ways
from support import fetch
from support.toolchain import CC, MODULE, compile_program, tool

FINISHED = (0, "finished\n", "")


def system_library(name):
    path = Path(subprocess.check_output([*CC, f"-print-file-name={name}"], text=True).strip())
    return path if path.is_absolute() else pytest.skip(f"{name} is not installed")


def in_place(scene):
    """These tools live anywhere and read /etc, so the scene's stand-in for it would break them."""
    scene.options += ["--bind", "/etc", "/etc"]
    return scene


@pytest.fixture
def rust(scene):
    """The directory of the real programs, and not of rustup's proxies."""
    sysroot = subprocess.check_output([tool("rustc"), "--print", "sysroot"], text=True).strip()
    in_place(scene).variables["PATH"] = f"{sysroot}/bin:/usr/bin:/bin"
    return Path(sysroot) / "bin"


def test_rustc(scene, rust):
    bare, empty, audited = three_ways(scene, rust / "rustc", "--version")

    assert outcome(audited) == outcome(bare) and bare.stdout.startswith("rustc")
    # Whether it is harmed depends on who built it; rustup's is.
    assert ("restart" in cures(audited)) or NO_ROOM not in empty.stderr


def test_cargo_build(scene, rust):
    (scene.root / "src").mkdir()
    (scene.root / "src/main.rs").write_text('fn main() { println!("finished"); }')
    (scene.root / "Cargo.toml").write_text('[package]\nname = "hello"\nversion = "0.1.0"\n')
    cargo = rust / "cargo" if (rust / "cargo").exists() else tool("cargo")

    built = scene.audited(cargo, "build", "--offline")

    assert (built.status, built.messages) == (0, []), built
    assert outcome(scene.audited("target/debug/hello")) == FINISHED


def run_with_allocator(scene, allocator, how):
    if how == "preloaded":
        return three_ways(scene, kit.program(scene, "faulty.c"), LD_PRELOAD=allocator)
    flags = [allocator, f"-Wl,-rpath,{allocator.parent}", "-Wl,--allow-shlib-undefined"]
    return three_ways(scene, kit.program(scene, "faulty.c", [], *flags))


@pytest.mark.parametrize("how", ["linked", "preloaded"])
def test_debians_jemalloc(scene, how):
    bare, empty, audited = run_with_allocator(scene, system_library("libjemalloc.so.2"), how)

    assert NO_ROOM in empty.stderr
    assert outcome(bare) == outcome(audited) == FINISHED


@pytest.mark.parametrize("how", ["linked", "preloaded"])
def test_conda_forges_jemalloc(scene, how):
    allocator = fetch.conda("libjemalloc=5.3.1") / "lib/libjemalloc.so.2"

    bare, empty, audited = run_with_allocator(scene, allocator, how)

    assert empty.status in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert outcome(bare) == outcome(audited) == FINISHED


@pytest.mark.parametrize("how", ["linked", "preloaded"])
def test_tcmalloc(scene, how):
    allocator = system_library("libtcmalloc_minimal.so.4")

    bare, _, audited = run_with_allocator(scene, allocator, how)

    assert outcome(bare) == outcome(audited) == FINISHED
    assert cures(audited) == []


@pytest.mark.parametrize(
    "sanitizer, fault, report, harmed",
    [
        ("address", "overflow", "heap-buffer-overflow", False),
        ("thread", "race", "data race", True),
        ("leak", "leak", "detected memory leaks", True),
    ],
)
def test_sanitizer(scene, sanitizer, fault, report, harmed):
    faulty = kit.program(scene, "faulty.c", [], f"-fsanitize={sanitizer}")
    # Older ThreadSanitizers cannot cope with the widest address randomisation.
    command = [tool("setarch"), "-R", faulty]

    bare, empty, audited = three_ways(scene, *command)
    if bare.status:
        pytest.skip(f"the sanitizer does not work here: {bare.stderr[:200]}")

    assert (NO_ROOM in empty.stderr) == harmed
    assert outcome(bare) == outcome(audited) == FINISHED
    assert report in scene.audited(*command, fault).stderr


def test_address_sanitizer_still_comes_first_after_stepping_aside(scene):
    faulty = kit.program(scene, "faulty.c", [kit.misaligned(scene)], "-fsanitize=address")

    audited = scene.audited(faulty, "overflow")

    assert cures(audited) == ["aside"] and "heap-buffer-overflow" in audited.stderr


PYTHON = """
import ctypes, multiprocessing, os, subprocess

def facts(_):
    return sorted(name for name in os.environ if name.startswith(("GLIBC", "CUDAAUDIT_R")))

if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(method, pool.map(facts, [0]))
    print(subprocess.check_output(["echo", "finished"], text=True), end="")
"""
JAVA = """class Hello { public static void main(String[] arguments) throws Exception {
    new ProcessBuilder("echo", "finished").inheritIO().start().waitFor(); } }"""
NODE = 'process.stdout.write(require("child_process").execSync("echo finished"))'
BASH = 'echo "$0 $(cat /proc/$$/comm) ${GLIBC_TUNABLES-unset}"; (exec echo finished) | cat'
GCC = "gcc -o hello hello.c && ./hello"
EVERYDAY = {
    "bash": ["bash", "-c", BASH],
    "python": [sys.executable, "hello.py"],
    "java": ["java", "-Xshare:auto", "-XX:TieredStopAtLevel=1", "Hello.java"],
    "node": ["node", "-e", NODE],
    "gcc": ["sh", "-c", GCC],
}


@pytest.mark.parametrize("restarted", [False, True], ids=["plain", "restarted"])
@pytest.mark.parametrize("command", EVERYDAY.values(), ids=EVERYDAY)
def test_everyday_program(scene, command, restarted):
    (scene.root / "hello.py").write_text(PYTHON)
    (scene.root / "Hello.java").write_text(JAVA)
    (scene.root / "hello.c").write_text('#include <stdio.h>\nint main() { puts("finished"); }')
    preload = system_library("libjemalloc.so.2") if restarted else None

    bare, audited = in_place(scene).both(tool(command[0]), *command[1:], LD_PRELOAD=preload)

    assert bare.stdout.endswith("finished\n"), bare
    assert outcome(audited) == outcome(bare)
    assert set(cures(audited)) == ({"restart"} if restarted else set())


@pytest.fixture(params=["plain", "restarted", "aside"])
def subject(request, scene):
    """A program for a tool to look at."""
    libraries = {
        "plain": [],
        "restarted": [kit.storage(scene, "libbig.so", 4000)],
        "aside": [kit.misaligned(scene)],
    }
    return kit.program(scene, "faulty.c", libraries[request.param], "-g")


def test_gdb(scene, subject):
    steps = ["break main", "run one", "print argv[1]", "continue"]
    command = [tool("gdb"), "-batch", "-nx", *(f"-ex={step}" for step in steps), subject]

    for run in in_place(scene).both(*command):
        assert re.search(r'Breakpoint 1, main.*"one".*finished.*exited normally', run.stdout, re.S)


def test_strace(scene, subject):
    command = [tool("strace"), "-qq", "-f", "-e", "trace=exit_group", subject]

    for run in scene.both(*command, CUDAAUDIT_LOG="quiet"):
        assert outcome(run)[:2] == FINISHED[:2] and re.match(r"exit_group\(0\)", run.stderr)


def test_ldd(scene, subject):
    bare, audited = scene.both(tool("ldd"), subject)

    def listing(run):
        return run.status, re.sub(r"\(0x\w+\)", "", run.stdout)

    assert "libc.so.6 =>" in bare.stdout and listing(audited) == listing(bare)


def valgrind():
    return [tool("valgrind"), "-q", "--error-exitcode=9", "--run-libc-freeres=no"]


@pytest.mark.parametrize("size", [8, 1000], ids=["plain", "short of room"])
def test_valgrind_finds_a_planted_overflow_and_nothing_else(scene, size):
    faulty = kit.program(scene, "faulty.c", [kit.storage(scene, "libstorage.so", size)])

    clean = scene.audited(*valgrind(), faulty)
    planted = scene.audited(*valgrind(), faulty, "overflow")

    assert outcome(clean) == FINISHED
    assert planted.status == 9 and "0 bytes after a block of size 16" in planted.stderr
    assert "restart" not in cures(planted)


def test_program_that_needs_a_restart_under_valgrind_is_told_the_way_out(scene):
    faulty = kit.program(scene, "faulty.c", [kit.storage(scene, "libbig.so", 4000)])

    audited = scene.audited(*valgrind(), faulty)

    (message,) = audited.messages
    assert "valgrind cannot follow" in message and "env -u LD_AUDIT" in message


def test_common_path_makes_no_system_call_for_the_cures(scene):
    """Nothing is opened, mapped or protected beyond what the loader does for any auditor."""
    program = compile_program("int main() {}")

    def calls(auditor):
        run = scene.execute(tool("strace"), "-qq", "-E", f"LD_AUDIT={auditor}", program)
        return re.findall(r"^(execve|openat|prctl|getpid)\(", run.stderr, re.MULTILINE)

    assert "openat" in calls(MODULE) and calls(MODULE) == calls(kit.empty_auditor())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a process secure")
def test_secure_process_is_left_alone(scene):
    # There the loader takes an auditor only from a system directory, and only if it is set-uid.
    module = kit.put(MODULE, scene.root / "module.so")
    module.chmod(0o4755)
    disguise = system_library("libBrokenLocale.so.1").resolve()
    scene.needs_isolation = True
    scene.options += ["--ro-bind", module, disguise]
    modest = kit.storage(scene, "libmodest.so", 1000)
    source = """#include <stdio.h>
        int main() { FILE *maps = fopen("/proc/self/maps", "r");
                     for (int c; (c = getc(maps)) != EOF;) putchar(c); }"""
    program = kit.put(compile_program(source, modest), scene.root / "program")
    starter = kit.program(scene, "starter.c")

    plain, secure = (
        scene.audited(starter, how, program, LD_AUDIT=disguise.name) for how in ("", "secure")
    )

    assert (plain.status, cures(plain)) == (0, ["restart"])
    if disguise.name not in secure.stdout:
        pytest.skip("this glibc loads no auditor into a secure process")
    assert (secure.status, secure.events, secure.stderr) == (0, [], "")
