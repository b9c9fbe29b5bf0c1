"""`relgaze run`."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, counts_in_words, print_json, print_message, progress
from relgaze.errors import InputError


def run(
    participant: Annotated[
        str, typer.Option(metavar="ID", help="A pseudonym, such as P01. Never a real name.")
    ],
    study: StudyOption = Path(),
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="question, titles or search. By default question, or the task that is replayed.",
        ),
    ] = None,
    tracker: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="tobii, eyelink, replay, simulated or mouse. By default the one in config.yaml.",
        ),
    ] = None,
    recording: Annotated[
        str | None,
        typer.Option(metavar="PARTICIPANT|FILE", help="Replay a stored session, or a file."),
    ] = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="No window. For a simulated reader or a replay.")
    ] = False,
    speed: Annotated[
        str,
        typer.Option(
            metavar="FACTOR|max", help="Times real time. For a simulated reader or a replay."
        ),
    ] = "1",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with this participant's interrupted session.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Run one participant through a task, and store each trial as it ends.

    The experimenter's keys work on every screen: F5 pauses, F6 recalibrates, F7 skips and F8 quits.

    \b
    Example:
      relgaze run --study my-study --participant P01 --task question --tracker tobii
      relgaze run --participant pilot --tracker simulated --headless --speed max
    """
    from relgaze.workflows.session import run_session

    with redirect_stdout(sys.stderr):  # PsychoPy and pylink print
        summary = run_session(
            study,
            participant,
            task,
            tracker=tracker,
            recording=recording,
            headless=headless,
            speed=_factor(speed),
            resume=resume,
            progress=progress if headless else _line_by_line,
        )
    if as_json:
        print_json(asdict(summary))
        return
    lines = [
        f"{summary.participant}, session {summary.session} ({summary.task}, {summary.source}): "
        f"{summary.status}.",
        f"  Trials: {counts_in_words(summary.trials) or 'none'}",
    ]
    if summary.answered:
        lines.append(f"  Correct answers: {summary.correct} of {summary.answered}")
    lines.append(f"  Frames dropped while reading: {summary.dropped_frames:,}")
    if summary.assumed_screen:
        lines.append(f"  The screen was not measured, and is stored as {summary.assumed_screen}.")
    if summary.resume_command:
        lines.append(f"To go on: {summary.resume_command}")
    console().print(*lines, sep="\n", soft_wrap=True)


@contextmanager
def _line_by_line(task: str) -> Iterator[Callable[[int, int], None]]:
    """Progress between trials only. A bar redraws itself from a thread, which could cost frames."""
    yield lambda done, total: print_message(task, f"{done} of {total}")


def _factor(speed: str) -> float:
    if speed.strip().lower() == "max":
        return math.inf
    try:
        return float(speed)
    except ValueError:
        raise InputError(
            f"--speed {speed} is not understood. Give a factor, such as 2 or 0.5, or max."
        ) from None
