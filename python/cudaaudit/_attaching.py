"""Loads the module into this interpreter. audit/python_entry.c is the other half."""

from __future__ import annotations

import _imp
import os
import sys
from importlib.machinery import ModuleSpec

from ._command import Error, installed_file


def attach(policy: str | os.PathLike[str] | None = None) -> None:
    """Puts this process under the module, with the policy in that file if one is given.

    Does nothing if it is under the module already. Raises Error, with the cause, if it cannot.
    Libraries that are loaded stay so: call this before importing a framework.
    """
    if not hasattr(sys, "_cudaaudit"):
        origin = installed_file("lib/cudaaudit.so")
        try:
            _imp.create_dynamic(ModuleSpec("_cudaaudit", None, origin=origin))
        except SystemError:
            pass  # Old Pythons make no module of it, but its function is in sys all the same.
        except ImportError as error:
            raise Error(f"cannot load the module: {error}") from None
    start = getattr(sys, "_cudaaudit", None)
    if start is None:
        raise Error("cannot attach: only CPython's main interpreter can")
    cause = start(b"", True, b"" if policy is None else os.fsencode(policy))
    if cause is not None:
        raise Error(f"cannot attach: {cause}")
