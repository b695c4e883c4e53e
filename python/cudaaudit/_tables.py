"""Tables for a notebook. Paths and messages stay text, whatever is in them."""

from __future__ import annotations

import html
from collections.abc import Sequence

# Notebooks align cells to the right. These colours can be read on a light page and a dark one.
CELL = "text-align:left;vertical-align:top;padding:.3em .8em"
COLOURS = {"problem": "#d9534f", "module fixes": "#3d9a50"}


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _escaped(text: str | None) -> str:
    return "<br>".join(html.escape(printable(line)) for line in (text or "").split("\n"))


def cell(text: str | None, files: Sequence[str] = ()) -> str:
    if not files:
        return _escaped(text)
    summary = f"<summary>{len(files)} file{'s' * (len(files) > 1)}</summary>"
    lines = "<br>".join(map(_escaped, files))
    style = "opacity:.75;font-size:90%;overflow-wrap:anywhere"
    return f'{_escaped(text)}<details style="{style}">{summary}{lines}</details>'


def code(text: str | None) -> str:
    style = "white-space:pre-wrap;overflow-wrap:break-word"
    return f'<code style="{style}">{_escaped(text)}</code>' if text else ""


def label(text: str, kind: str) -> str:
    style = f"white-space:nowrap;color:{COLOURS.get(text, 'inherit')}"
    return f'<b style="{style}" title="{_escaped(kind)}">{_escaped(text)}</b>'


def table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The rows' cells are HTML already."""

    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="{CELL}">{c}</{tag}>' for c in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    grid = f'<table style="table-layout:auto"><thead>{row("th", headings)}</thead>{body}</table>'
    # The classes keep MathJax from reading two dollar signs as a formula.
    classes = "tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><p><b>{_escaped(title)}</b></p>{grid if rows else ""}</div>'
