"""Start-up libraries' thread-local storage, which under any auditor glibc makes at first use."""

import signal
import subprocess

import pytest
from harm import kit
from harm.kit import DYNAMIC, cures, outcome, three_ways
from support import standins
from support.toolchain import CC, compile_library, compile_program

SAMPLED = (0, "sampled\n", "")
EXHAUST = """
#include <cstdio>
#include <list>
int main() {
    std::list<int> all;
    try { for (;;) all.push_back(1); } catch (const std::bad_alloc &) { all.clear(); }
    puts("caught");
}
"""


def sampler(scene, size, *flags):
    return kit.library(scene, "libsampler.so", "sampler.c", f"-DSIZE={size}", *DYNAMIC, *flags)


def sampled(scene, libraries=()):
    """Its malloc is in a library that links none of these, or they would pass for allocators."""
    main = kit.library(scene, "libsampled.so", "sampled.c", "-pthread")
    source = "int run(void) __attribute__((weak)); int main() { return run(); }"
    return compile_program(source, "-fPIC", *kit.linked_to(scene, [*libraries, main]))


@pytest.mark.parametrize("order", [1, -1], ids=["first", "last"])
def test_signal_handler_that_interrupts_malloc(scene, order):
    linked = [sampler(scene, 32), *kit.storages(scene, "other", 3, 100, DYNAMIC)]

    bare, empty, audited = three_ways(scene, sampled(scene, linked[::order]))

    assert empty.stdout == "deadlock\n"
    assert outcome(bare) == outcome(audited) == SAMPLED
    assert cures(audited) == []


def test_preloaded_profiler_gets_room_for_storage_of_any_size(scene):
    profiler = sampler(scene, 5000, "-DPRELOADED")

    bare, empty, audited = three_ways(scene, sampled(scene), LD_PRELOAD=profiler)

    assert empty.stdout == "deadlock\n"
    assert outcome(bare) == outcome(audited) == SAMPLED
    assert cures(audited) == [kit.for_room()]


def test_early_storage_leaves_dlopen_the_whole_reserve_and_causes_no_restart(scene):
    linked = [
        *kit.storages(scene, "small", 12, 40, DYNAMIC),
        kit.storage(scene, "libstatic.so", 64),
    ]
    late = kit.storage(scene, "liblate.so", 1600)

    bare, _, audited = three_ways(scene, kit.program(scene, "toucher.c", linked), *linked, late)

    assert outcome(bare) == outcome(audited) == (0, "touched 14\n" * 2, "")
    assert cures(audited) == []


@pytest.mark.skipif(CC != ["cc"], reason="this machine's libstdc++ is for its own glibc")
@pytest.mark.parametrize("flags", [[], ["-Wl,--no-as-needed", "-lgomp"]], ids=["plain", "OpenMP"])
def test_bad_alloc_is_caught(scene, flags):
    program = scene.root / "exhaust"
    subprocess.run(["c++", "-xc++", "-", "-o", program, *flags], input=EXHAUST.encode(), check=True)

    bare, empty, audited = three_ways(scene, "prlimit", "--as=50000000", program)

    assert "cannot allocate memory for thread-local data" in empty.stderr
    assert outcome(bare) == outcome(audited) == (0, "caught\n", "")
    assert cures(audited) == []


def test_cures_can_be_turned_off_and_the_policy_stays(scene):
    venv = scene.venv()
    wheel = venv.site.add("libcudart.so.12", "12.8.90")
    scene.variables["CUDAAUDIT_CURES"] = "off"
    big = kit.storage(scene, "libbig.so", 4000)
    allocator = kit.library(scene, "liballocator.so", "allocator.c", *DYNAMIC)

    short = scene.audited(kit.program(scene, "toucher.c", [big]))
    unrelaxed = scene.audited(kit.program(scene, "toucher.c", [allocator]))
    late = scene.audited(sampled(scene, [sampler(scene, 32)]))
    python = scene.audited(venv.python, "open libcudart.so.12")

    assert kit.NO_ROOM in short.stderr and cures(short) == []
    assert unrelaxed.status in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert late.stdout == "deadlock\n"
    assert python.loaded("cudart") == [wheel]


def test_misspelt_switch_is_named_and_leaves_the_cures_on(scene):
    run = scene.audited(sampled(scene, [sampler(scene, 32)]), CUDAAUDIT_CURES="0")

    assert run.stdout == "sampled\n"
    assert run.messages == ["CUDAAUDIT_CURES=0 is ignored; expected on or off"]


def test_storage_is_early_though_a_request_was_answered_with_another_name(scene):
    venv = scene.venv()
    wheel = venv.site.add("libcudart.so.12", "12.8.90")
    name = "libcudart.0123abcd.so.12"
    bundled = standins.library(
        scene.root / "lib" / name, name, "12.4.127", symbol_version="libcudart.so.12"
    )
    program = standins.put(
        sampled(scene, [sampler(scene, 32), bundled]), venv.python.parent / "app"
    )

    bare, empty, audited = three_ways(scene, program)

    assert empty.stdout == "deadlock\n"
    assert [load["path"] for load in audited.events_of("load")] == [str(wheel)]
    assert outcome(bare) == outcome(audited) == SAMPLED


def test_weak_reference_to_a_later_namesake_is_still_bound(scene):
    first = standins.put(compile_library("int one;"), scene.root / "a/libp.so")
    second = standins.put(compile_library("int hook(void) { return 7; }"), scene.root / "b/libp.so")
    source = """__thread int t; int hook(void) __attribute__((weak));
    int f(void) { t++; return hook ? hook() : 1; }"""
    user = compile_library(source, "-nostartfiles", *DYNAMIC)
    between = compile_library("int g;", "-Wl,--no-as-needed", second)
    program = compile_program(
        "int f(void); int main() { return f(); }", "-Wl,--no-as-needed", user, first, between
    )

    bare, _, audited = three_ways(scene, program)

    assert bare.status == audited.status == 7
