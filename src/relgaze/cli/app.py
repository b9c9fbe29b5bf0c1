"""The `relgaze` program: its commands, and how it ends on bad input."""

import errno
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Annotated

import typer

from relgaze import __version__
from relgaze.cli import commands
from relgaze.cli.terminal import print_message, reporting
from relgaze.errors import InputError


def _group(package: ModuleType, description: str | None = None) -> typer.Typer:
    """Each module of `package` as a command, and each package in it as a group of commands."""
    group = typer.Typer(
        help=description,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        # Plain help, and usage errors that are neither boxed nor wrapped in the middle of a path.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for _, name, is_package in iter_modules(package.__path__):
        module = import_module(f"{package.__name__}.{name}")
        if is_package:
            group.add_typer(_group(module, module.__doc__), name=name)
        else:
            # `import` is a keyword, so its module and function are `import_`.
            group.command(name.rstrip("_"))(getattr(module, name))
    return group


app = _group(commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"relgaze {__version__}")
        raise typer.Exit


@app.callback()
def relgaze(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Tell from a reader's eye movements which sentences were relevant to them.

    \b
    Example:
      relgaze evaluate pascal --model lda --model dhmm
    """


def _flush_output() -> None:
    """Fail now if the output cannot be written. As Python exits, that would print an exception."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def run(arguments: Sequence[str] | None) -> None:
    """Run the command in `arguments`, or else in `sys.argv`, and exit."""
    with reporting():
        try:
            try:
                app(arguments, prog_name="relgaze")
            finally:
                _flush_output()
        except BrokenPipeError:
            # Its reader, such as `head`, has all that it wants.
            sys.exit(1)
        except MemoryError:
            print_message(
                "Error", "There was not enough memory. Close other programs, or use fewer --jobs."
            )
            sys.exit(2)
        except InputError as error:
            print_message("Error", str(error))
            sys.exit(2)
        except RuntimeError as error:
            # Before Python 3.13, this is how `Path.resolve` reports it.
            if not str(error).startswith("Symlink loop"):
                raise
            print_message("Error", f"{error}. Mend the link, or name the place itself.")
            sys.exit(2)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            remedy = " Free some space, and try again." if error.errno == errno.ENOSPC else ""
            print_message("Error", f"{place}{error.strerror or error}.{remedy}")
            sys.exit(2)
