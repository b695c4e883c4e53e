"""Programs run under bubblewrap with a directory as their root."""

import subprocess

from support.scene import Run


def inside(root, *command, options=(), variables=None, writable=False):
    """The command line. The program is process 1, has no network, and sees only its variables."""
    variables = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", **(variables or {})}
    words = [
        *("bwrap", "--bind" if writable else "--ro-bind", root, "/"),
        *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--chdir", "/"),
        *("--unshare-pid", "--as-pid-1", "--unshare-net", "--die-with-parent", "--clearenv"),
        *(word for pair in variables.items() for word in ("--setenv", *pair)),
        *options,
        "--",
        *command,
    ]
    return [str(word) for word in words]


def run_inside(root, *command, **details):
    words = inside(root, *command, **details)
    result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return Run(result, root, "")
