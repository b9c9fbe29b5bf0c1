"""The command line: argument parsing and printing.

Each command has a module, listed in `app.py`. It imports the libraries that do the work inside its
function, so that `--help` answers at once.
"""

import atexit
import gc
import os
from collections.abc import Sequence

from relgaze.cli.signals import ending_on_signals


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2 on bad input, 130 on Ctrl-C and 143 on `kill`."""
    _spare_the_processor()
    with ending_on_signals():
        # Imported here so that Ctrl-C during start-up is caught too.
        from relgaze.cli.app import run

        run(arguments)


def _spare_the_processor() -> None:
    # The matrices are small, and OpenBLAS's idle threads spin. Parallel work uses processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for garbage is a tenth of importing, and most of exiting.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
