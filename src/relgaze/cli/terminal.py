"""How commands speak: results on standard output; progress, warnings and errors on the other."""

import io
import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from relgaze.errors import InputWarning, for_command_line

_SECONDS_BETWEEN_LOG_LINES = 10

_warned: list[str] = []


def console(stderr: bool = False) -> Console:
    """A console that prints users' text as it is, with no markup or emoji read into it."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_message(kind: str, message: str) -> None:
    """Print on standard error, unwrapped, so that a path can be copied."""
    console(stderr=True).print(f"{kind}: {for_command_line(message)}", soft_wrap=True)


def print_json(result: Mapping[str, Any]) -> None:
    """Print a command's result as strict JSON, with the warnings that it raised."""
    print(for_command_line(json.dumps(with_warnings(result), indent=2, allow_nan=False)))


def with_warnings(result: Mapping[str, Any]) -> dict[str, Any]:
    return {**result, "warnings": list(_warned)}


def counts_in_words(counts: Mapping[str, int]) -> str:
    """Such as "1,270 I, 1,058 R". Names that could pass for counts are set apart: 8 of "1"."""
    has_numbers = any(str(name).lstrip("+-")[:1].isdigit() for name in counts)
    form = '{:,} of "{}"' if has_numbers else "{:,} {}"
    return ", ".join(form.format(count, name) for name, count in counts.items())


@contextmanager
def reporting() -> Iterator[None]:
    """While a command runs, print each distinct warning as one line, and keep it for the JSON."""

    def show(message: Warning | str, *_where: object, **_more: object) -> None:
        line = for_command_line(" ".join(str(message).splitlines()))
        if line not in _warned:
            _warned.append(line)
            print_message("Warning", line)

    # Redirected output on Windows has a legacy encoding, which not every name fits.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _warned.clear()
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = show
        yield


@contextmanager
def progress(task: str) -> Iterator[Callable[[int, int], None]]:
    """Show that `task` is under way. Yields a function to call with the steps done, and in all.

    A terminal gets a bar that vanishes. A log gets a line now and then, once the work proves long.
    """
    stderr = console(stderr=True)
    bar = Progress(
        TextColumn(task, markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=False,
    )
    if stderr.is_interactive:
        with bar:
            row = bar.add_task(task, total=None)
            yield lambda done, total: bar.update(row, completed=done, total=total)
        return
    last_line = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            print_message(task, f"{done} of {total}")

    yield log
