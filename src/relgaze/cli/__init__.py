"""The command line: argument parsing and printing.

Each command has a module, listed in `app.py`. It imports the libraries that do the work inside its
function, so that `--help` answers at once.
"""

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2 on bad input, and 130 on Ctrl-C."""
    try:
        # Imported here so that Ctrl-C during start-up is caught too.
        from relgaze.cli.app import run

        run(arguments)
    except KeyboardInterrupt:
        sys.exit(130)
