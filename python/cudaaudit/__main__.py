"""python -m cudaaudit"""

import os
import signal
import sys

from ._command import Error, installed_file

try:
    command = installed_file("bin/cudaaudit")
    # Python ignores these, and so would the program that `run` starts.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, [command, *sys.argv[1:]])
except (Error, OSError) as error:
    print(f"cudaaudit: {error}", file=sys.stderr)
    sys.exit(2)
