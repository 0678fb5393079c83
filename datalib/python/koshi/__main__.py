"""The `koshi` command, for those who installed with pip."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("koshi")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    if program.exists():
        os.execv(program, [str(program), *sys.argv[1:]])
    os.execvp("koshi", ["koshi", *sys.argv[1:]])  # a system package has the program on the PATH


if __name__ == "__main__":
    main()
