"""Starts the pixfuse command, which lies in the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these signals, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("pixfuse"), ["pixfuse", *sys.argv[1:]])


if __name__ == "__main__":
    main()
