"""The command's JSON as typed objects. Fields that a later release adds are in `raw`."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Any, List  # noqa: UP035

from . import _tables


@dataclass(frozen=True)
class Library:
    """A CUDA library in this process."""

    library: str
    version: str | None
    path: str
    deleted: bool
    duplicate: bool

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> Library:
        return cls(raw["library"], raw["version"], raw["path"], raw["deleted"], raw["duplicate"])


class Libraries(List[Library]):  # noqa: UP006 (Python 3.8 cannot subscript `list`)
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        rows = [
            [
                _tables.cell(item.library),
                _tables.cell(item.version),
                _tables.code(item.path),
                _tables.cell(
                    ", ".join(["duplicate"] * item.duplicate + ["deleted"] * item.deleted)
                ),
            ]
            for item in self
        ]
        title = "CUDA libraries in this process" if self else "No CUDA library is loaded"
        return _tables.table(title, ["Library", "Version", "File", ""], rows)


@dataclass(frozen=True)
class Copy:
    """A file that a finding is about."""

    library: str | None
    version: str | None
    path: str
    note: str | None
    raw: dict[str, Any] = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> Copy:
        return cls(raw.get("library"), raw.get("version"), raw["path"], raw.get("note"), raw)


@dataclass(frozen=True)
class Finding:
    """A problem, or a note on something that may be one."""

    kind: str
    message: str
    fixed: bool
    """Whether the module fixes it."""
    library: str | None
    package: str | None
    hint: str | None
    remedy: list[dict[str, Any]]
    """The hint as steps."""
    copies: list[Copy]
    raw: dict[str, Any] = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> Finding:
        return cls(
            kind=raw["kind"],
            message=raw["message"],
            fixed=raw.get("fixed", False),
            library=raw.get("library"),
            package=raw.get("package"),
            hint=raw.get("hint"),
            remedy=raw.get("remedy") or [],
            copies=[Copy.from_json(copy) for copy in raw.get("copies", [])],
            raw=raw,
        )


@dataclass(frozen=True)
class Report:
    """What `cudaaudit check` found."""

    target: str
    ok: bool
    """Whether the command exited 0: all is well, or the module fixes all that was found."""
    policy: str | None
    files: int
    findings: list[Finding]
    notes: list[Finding]
    raw: dict[str, Any] = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> Report:
        return cls(
            target=raw["target"],
            ok=raw["status"] == 0,
            policy=raw["policy"],
            files=raw["files"],
            findings=[Finding.from_json(item) for item in raw["findings"]],
            notes=[Finding.from_json(item) for item in raw.get("notes", [])],
            raw=raw,
        )

    def _title(self) -> str:
        counts = ((len(self.findings), "finding"), (len(self.notes), "note"))
        counted = [
            f"{n or 'no'} {word}{'s' * (n != 1)}" for n, word in counts if n or word != "note"
        ]
        return f"{self.target}: {', '.join(counted)}"

    def _labelled(self) -> list[tuple[str, Finding]]:
        findings = [("module fixes" if item.fixed else "problem", item) for item in self.findings]
        return findings + [("note", item) for item in self.notes]

    def __str__(self) -> str:
        lines = [self._title()]
        for label, item in self._labelled():
            lines.append(f"{label}: {item.message}")
            if item.hint:
                lines.append(f"  hint: {item.hint}")
        return "\n".join(_tables.printable(line) for line in lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        rows = [
            [
                _tables.label(label, item.kind),
                _tables.cell(item.message, [_about(copy) for copy in item.copies]),
                _tables.code(_hint_in_a_cell(item)),
            ]
            for label, item in self._labelled()
        ]
        return _tables.table(self._title(), ["", "What was found", "What to do"], rows)


def _hint_in_a_cell(item: Finding) -> str | None:
    """A shell's way of turning the module on does nothing for a running kernel."""
    if not (item.fixed and item.hint):
        return item.hint
    return None if hasattr(sys, "_cudaaudit") else "cudaaudit.attach()  # in the first cell"


def _about(copy: Copy) -> str:
    return " ".join(filter(None, [copy.version, copy.path, copy.note and f"({copy.note})"]))
