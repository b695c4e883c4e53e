"""The layout check notices each kind of slip, and the manual's rules are the code's."""

import re
import shutil
import subprocess
import sys

import pytest
from support.toolchain import ROOT


@pytest.mark.parametrize(
    "file, addition, complaint",
    [
        ("base/text.c", '#include "host/files.h"', "base/text imports host/files, against"),
        ("policy/decide/ranking.c", '#include "host/files.h"', "ranking imports host/files"),
        ("policy/decide/ranking.c", '#include "base/sys.h"', "ranking imports base/sys"),
        ("base/list.c", '#include "base/text.h"', "an import circle"),
        ("cli/list.c", "", "cli/list has the same name as base/list"),
        ("include/base/list.h", "void elsewhere(void);", "declares elsewhere"),
    ],
)
def test_layout_check_fails(tmp_path, file, addition, complaint):
    for directory in "base", "host", "policy", "audit", "cli", "include":
        shutil.copytree(ROOT / directory, tmp_path / directory)
    with open(tmp_path / file, "a") as source:
        print(addition, file=source)

    command = [sys.executable, ROOT / ".ci/layers", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)

    assert result.returncode == 1 and complaint in result.stderr, result.stderr


def test_manual_lists_every_rule_in_the_order_of_the_code():
    manual = re.findall(r"<!-- (rule_\w+) -->", (ROOT / "docs/choosing.md").read_text())
    applied = re.findall(r"(rule_\w+)\(decision\)", (ROOT / "policy/decide/decide.c").read_text())
    headers = "".join(file.read_text() for file in (ROOT / "include/policy/decide").glob("*.h"))

    assert manual[: len(applied)] == applied
    assert set(manual) == set(re.findall(r"^bool (rule_\w+)\(", headers, re.M))
