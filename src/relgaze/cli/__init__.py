"""The command line: argument parsing and printing.

Each command has a module, listed in `app.py`. It imports the libraries that do the work inside its
function, so that `--help` answers at once.
"""

from collections.abc import Sequence

from relgaze.cli.signals import ending_on_signals


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2 on bad input, 130 on Ctrl-C and 143 on `kill`."""
    with ending_on_signals():
        # Imported here so that Ctrl-C during start-up is caught too.
        from relgaze.cli.app import run

        run(arguments)
