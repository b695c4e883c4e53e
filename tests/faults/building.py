"""Compiles this directory's programs."""

from pathlib import Path

from support import standins
from support.toolchain import compile_program

HERE = Path(__file__).parent


def install(name, prefix):
    # With the headers in the text, a change to one of them is compiled too.
    headers = "".join(f"/* {hash(tuple(h.read_bytes()))} */\n" for h in sorted(HERE.glob("*.h")))
    source = headers + (HERE / f"{name}.c").read_text()
    return standins.put(
        compile_program(source, "-D_GNU_SOURCE", f"-I{HERE}"), prefix / "bin" / name
    )
