"""Versions, requirements and markers, against Python's `packaging`."""

import itertools
import random

import pytest
from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.version import Version
from readers.asking import ask, assert_requirements_agree, disagreements


def some_versions(count):
    choose = random.Random(1).choice
    pieces = [
        ["", "", "", "", "", "1!", "v"],
        ["1", "1.0", "1.2", "1.2.0", "1.2.3", "1.10", "2", "9.10.2.21", "01.2"],
        ["", "", "", "a1", "b2", "rc1", ".RC2", "-alpha.3", "c1"],
        ["", "", "", ".post1", "-2", "post", ".rev3"],
        ["", "", "", ".dev0", "dev5", ".dev20260101120000"],
        ["", "", "", "+cu128", "+cu130.1", "+1", "+CU128", "+cu128_torch2.9"],
    ]
    return sorted({"".join(map(choose, pieces)) for _ in range(count)})


def test_order_of_versions():
    expected = {
        ("compare", a, b): (Version(a) > Version(b)) - (Version(a) < Version(b))
        for a, b in itertools.product(some_versions(150), repeat=2)
    }

    assert disagreements(expected) == {}


def test_what_is_no_version():
    texts = ["", "x", "1.", "1..2", "1.2x", "!1", "1+", "1.2 3", "2024-01-02-03"]

    assert set(ask(("valid", text) for text in texts)) == {"0"}


def test_specifiers():
    versions = some_versions(120)
    bounds = [*versions[::3], "1.*", "1.2.*", "1.2.0.*", "1", "1.2", "2"]
    expected = {}
    for sign, bound in itertools.product(["==", "!=", "<", "<=", ">", ">=", "~="], bounds):
        try:
            specifier = Specifier(sign + bound)
        except InvalidSpecifier:
            continue
        for version in versions:
            expected["allows", sign + bound, version] = specifier.contains(version, True)

    assert len(expected) > 10000 and disagreements(expected) == {}


def test_requirements_and_markers():
    lines = [
        "torch",
        "torch (==2.10.0)",
        "Nvidia_NCCL.cu12 == 2.27.5 ; platform_system == 'Linux' and platform_machine != 'ppc'",
        'cuda-toolkit[cublas, CUDA_rt]==13.0.3; sys_platform == "linux"',
        'numpy>=1.21,<3,!=2.0.*; python_version < "3.10" or (python_version >= "3.13")',
        "jax-cuda12-plugin[with-cuda]<=0.10.2,>=0.10.2; extra == 'Cuda_12'",
        "a; ('linux' in sys_platform or os_name == 'nt') and 'x' not in platform_machine",
        "b~=2.9.0; python_full_version >= '3.12.1' and python_version != '3.14.*'",
        "c @ https://example.invalid/c;1.whl ; implementation_name == 'cpython'",
        "d; '3.10' <= python_version and extra != 'test' or extra == 'all'",
    ]

    assert assert_requirements_agree(lines, lambda _: ["2.0.1", "2.9.1+cu128", "2.27.5"]) > 50


@pytest.mark.parametrize("marker", ["os_name ==", "(os_name == 'posix'", "'a", "(" * 500, "x y z"])
def test_damaged_marker_does_not_hold(marker):
    assert ask([("marker", marker, "3.12.1", "")]) == ["0"]


@pytest.mark.parametrize(
    "line, allowed, refused",
    [
        ("cuda-version >=12.9,<13.0a0", "12.9", "13.0"),
        ("libtorch 2.10.0 cuda129_mkl_h0_301", "2.10.0", "2.10.0.1"),
        ("cuda-version 12.*", "12.4", "13.0"),
        ("cuda-version =12", "12.4", "11.8"),
        ("cudatoolkit 11.2*|>=11.8", "11.2.2", "11.4"),
        ("nccl !=2.27.*", "2.28.1", "2.27.5"),
    ],
)
def test_condas_versions(line, allowed, refused):
    specifiers = ask([("conda", line)])[0].split("\t")[2]

    assert ask([("allows", specifiers, allowed), ("allows", specifiers, refused)]) == ["1", "0"]


def test_condas_build_strings():
    assert ask([("conda", "pytorch * cuda*_mkl*")]) == ["pytorch\t\t\tcuda*_mkl*"]
    builds = ["cuda129_mkl_h0", "cuda_mkl", "cpu_mkl_h0", "cuda129_generic"]
    assert ask(("build", "cuda*_mkl*", build) for build in builds) == ["1", "1", "0", "0"]


@pytest.mark.parametrize(
    "a, b, meet",
    [
        ("==2.27.5", "==2.25.1", False),
        ("==2.27.5", ">=2.27,<3", True),
        (">12.8.90", "==12.8.90", False),
        (">1", "<1.0.1", True),
        ("==8.*", ">=9.1", False),
        ("==9.*", ">9.1", True),
        ("<2", "<3", True),
    ],
)
def test_whether_two_pins_leave_a_version(a, b, meet):
    assert disagreements({("meet", a, b): meet, ("meet", b, a): meet}) == {}
