"""Thread-local storage that glibc mislays under any auditor."""

import re
import signal

import pytest
from harm import kit
from harm.kit import DESCRIPTOR, DYNAMIC, NO_ROOM, STATIC, cures, outcome, three_ways


def touched(count):
    return 0, f"touched {count}\n" * 2, ""


def touch(scene, linked, opened=(), *flags, **variables):
    toucher = kit.program(scene, "toucher.c", linked, *flags)
    return three_ways(scene, toucher, *linked, *opened, **variables)


@pytest.mark.parametrize("size", [4000, 100_000])
def test_large_static_storage_gets_room(scene, size):
    bare, empty, audited = touch(scene, [kit.storage(scene, "libbig.so", size)])

    assert NO_ROOM in empty.stderr
    assert outcome(bare) == outcome(audited) == touched(1)
    assert cures(audited) == [kit.for_room()]


def test_what_fits_or_needs_no_room_causes_no_restart(scene):
    linked = [kit.storage(scene, "libsmall.so", 64), kit.storage(scene, "libd.so", 9000, DYNAMIC)]

    bare, _, audited = touch(scene, linked)

    assert outcome(bare) == outcome(audited) == touched(2)
    assert cures(audited) == []


def test_dlopen_finds_the_whole_reserve(scene):
    early, late = kit.storage(scene, "libearly.so", 1400), kit.storage(scene, "liblate.so", 1600)

    bare, empty, audited = touch(scene, [early], [late])

    assert f"liblate.so: {NO_ROOM}" in empty.stderr
    assert outcome(bare) == outcome(audited) == touched(2)


def test_room_is_not_left_for_later_descriptors_to_take(scene):
    early, late = kit.storage(scene, "libearly.so", 2400), kit.storage(scene, "liblate.so", 1000)
    greedy = kit.storages(scene, "greedy", 20, 160, DESCRIPTOR)

    bare, _, audited = touch(scene, [early], [*greedy, late])

    assert outcome(bare) == outcome(audited) == touched(22)


def test_thread_with_the_smallest_stack_still_starts(scene):
    big = kit.storage(scene, "libbig.so", 4000)

    bare, _, audited = touch(scene, [big], SMALL_STACK=1)

    assert outcome(bare) == outcome(audited) == touched(1)


@pytest.mark.parametrize("value", ["8192", "0x2000", "020000"])
def test_room_that_the_user_asked_for_comes_on_top(scene, value):
    early, late = kit.storage(scene, "libearly.so", 6000), kit.storage(scene, "liblate.so", 9000)
    tunables = f"glibc.rtld.optional_static_tls={value}:glibc.malloc.perturb=1"

    bare, empty, audited = touch(scene, [early], [late], GLIBC_TUNABLES=tunables)

    assert NO_ROOM in empty.stderr
    assert outcome(bare) == outcome(audited) == touched(2)


@pytest.mark.parametrize("namespaces", [1, 15])
def test_room_never_asks_for_more_namespaces_than_there_are(scene, namespaces):
    big = kit.storage(scene, "libbig.so", 9000)

    bare, _, audited = touch(scene, [big], GLIBC_TUNABLES=f"glibc.rtld.nns={namespaces}")

    assert outcome(bare) == outcome(audited) == touched(1)


@pytest.mark.parametrize("order", [1, -1], ids=["lender first", "borrower first"])
def test_storage_that_another_library_reaches_statically_gets_room(scene, order):
    lender = kit.storage(scene, "liblender.so", 4000, DYNAMIC, "-DVARIABLE=lent")
    borrower = kit.library(scene, "libborrower.so", "borrower.c")
    toucher = kit.program(scene, "toucher.c", [lender, borrower][::order])

    bare, empty, audited = three_ways(scene, toucher, borrower)

    assert NO_ROOM in empty.stderr
    assert outcome(bare) == outcome(audited) == touched(1)


def test_library_linked_for_a_fixed_address_is_counted(scene):
    fixed = kit.storage(scene, "libfixed.so", 4000, STATIC, "-Wl,-Ttext-segment=0x30000000")

    bare, empty, audited = touch(scene, [fixed])

    assert NO_ROOM in empty.stderr
    assert outcome(bare) == outcome(audited) == touched(1)


def test_many_needy_libraries_take_few_restarts(scene):
    bare, empty, audited = touch(scene, kit.storages(scene, "needy", 30, 1000, STATIC))

    assert NO_ROOM in empty.stderr
    assert outcome(bare) == outcome(audited) == touched(30)
    assert set(cures(audited)) == {kit.for_room()} and len(cures(audited)) <= 6


def test_restarts_come_to_an_end(scene):
    bare, _, audited = touch(scene, kit.storages(scene, "huge", 12, 100_000, STATIC))

    assert outcome(bare)[:2] == outcome(audited)[:2] == touched(12)[:2]
    assert cures(audited) == ["restart"] * (0 if kit.loader_is_old() else 8) + ["aside"]


def test_storage_aligned_beyond_the_reserve_makes_the_module_step_aside(scene):
    bare, empty, audited = touch(scene, [kit.misaligned(scene)])

    assert NO_ROOM in empty.stderr
    assert outcome(bare)[:2] == outcome(audited)[:2] == touched(1)[:2]
    (message,) = audited.messages
    assert "toucher runs with no policy" in message and "libmisaligned.so aligns" in message
    assert "libmisaligned.so" in audited.events_of("aside")[0]["cause"]


def test_aligned_storage_that_can_be_dynamic_keeps_the_policy(scene):
    aligned = kit.storage(scene, "libaligned.so", 8, DESCRIPTOR, "-DALIGNMENT=256")

    bare, _, audited = touch(scene, [aligned])

    assert outcome(bare) == outcome(audited) == touched(1)
    assert cures(audited) == []


ALLOCATORS = {
    "lazy": [*DYNAMIC, "-Wl,-z,lazy"],
    "bound now": [*DYNAMIC, "-Wl,-z,now"],
    "no plt": [*DYNAMIC, "-fno-plt"],
    "tables among code": [*DYNAMIC, "-Wl,-z,noseparate-code"],
    "symbolic": [*DYNAMIC, "-Wl,-Bsymbolic"],
}


@pytest.mark.parametrize("flags", ALLOCATORS.values(), ids=ALLOCATORS)
def test_malloc_with_dynamic_storage_is_relaxed(scene, flags):
    allocator = kit.library(scene, "liballocator.so", "allocator.c", *flags)
    later = kit.storages(scene, "later", 30, 8, DYNAMIC)

    bare, empty, audited = touch(scene, [allocator], later[:1])
    busy = scene.audited(scene.root / "bin/toucher", *later, allocator)

    assert empty.status in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert outcome(bare) == outcome(audited) == touched(2)
    assert (outcome(busy), cures(busy)) == (touched(31), [])


def test_malloc_with_descriptors_gets_room(scene):
    greedy = kit.storage(scene, "libgreedy.so", 504, DESCRIPTOR)
    allocator = kit.library(scene, "liballocator.so", "allocator.c", *DESCRIPTOR)

    bare, empty, audited = touch(scene, [allocator, greedy])

    assert empty.status in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert outcome(bare) == outcome(audited) == touched(2)


def test_allocator_behind_a_wrapper_is_relaxed(scene):
    inner = kit.library(scene, "libinner.so", "allocator.c", *DYNAMIC, "-DALLOCATE=wrapped_malloc")
    wrapper = kit.library(scene, "libwrapper.so", "wrapper.c", *kit.linked_to(scene, [inner]))

    bare, empty, audited = three_ways(
        scene, kit.program(scene, "toucher.c"), inner, LD_PRELOAD=wrapper
    )

    assert empty.status in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert outcome(bare) == outcome(audited) == touched(1)


def test_malloc_that_cannot_be_relaxed_makes_the_module_step_aside(scene):
    allocator = kit.library(scene, "liballocator.so", "allocator.c", *DYNAMIC, "-DUNRELAXABLE")

    bare, empty, audited = touch(scene, [allocator])

    assert empty.status in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert outcome(bare)[:2] == outcome(audited)[:2] == touched(1)[:2]
    assert "the malloc in" in audited.messages[0] and cures(audited) == ["aside"]


@pytest.mark.parametrize("count", [25, 62])
def test_many_libraries_at_start_up_and_150_more_by_dlopen(scene, count):
    linked = kit.storages(scene, "early", count, 8, DYNAMIC)

    bare, empty, audited = touch(scene, linked, kit.storages(scene, "late", 150, 8, DYNAMIC))

    assert outcome(bare)[:2] == outcome(audited)[:2] == touched(count + 150)[:2]
    assert cures(audited) == ["aside"] * (count == 62 and kit.loader_is_old())
    # Builds of later versions may or may not have the fix.
    assert empty.status != 0 or kit.glibc() > (2, 36)


@pytest.mark.parametrize("count", [63, 70])
def test_too_many_libraries_at_start_up_make_the_module_step_aside(scene, count):
    linked = kit.storages(scene, "early", count, 8, DYNAMIC)

    bare, empty, audited = touch(scene, linked, kit.storages(scene, "late", 150, 8, DYNAMIC))

    assert "Assertion" in empty.stderr
    assert outcome(bare)[:2] == outcome(audited)[:2] == touched(count + 150)[:2]
    assert cures(audited) == ["aside"] and "more libraries" in audited.messages[0]


def test_libc_can_be_run_as_a_program(scene):
    probe = scene.program()
    (libc,) = re.findall(r"^loaded (.*/libc.so.6)$", scene.bare(probe).stdout, re.MULTILINE)

    bare, empty, audited = three_ways(scene, kit.loader_of(probe), libc)

    assert "Assertion" in empty.stderr or kit.glibc() >= (2, 44)  # which has a fix
    assert outcome(audited) == outcome(bare) and bare.stdout.startswith("GNU C Library")


def test_no_restart_once_a_resolver_has_run(scene):
    kit.storage(scene, "liblate.so", 1000)

    bare, _, audited = three_ways(scene, kit.program(scene, "resolver.c", [], "-Wl,-z,now"))

    if bare.status:
        pytest.skip("this glibc cannot dlopen from a resolver")
    assert outcome(bare) == outcome(audited) == (0, "resolving\n", "")
    assert [event["obstacle"] for event in audited.events] == ["the program has begun to run"]
