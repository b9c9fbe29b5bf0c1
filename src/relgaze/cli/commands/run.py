"""`relgaze run`."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import (
    console,
    counts_in_words,
    print_json,
    print_message,
    progress,
    with_warnings,
)
from relgaze.errors import InputError

if TYPE_CHECKING:
    from relgaze.workflows.session import SessionSummary


def run(
    participant: Annotated[
        str, typer.Option(metavar="ID", help="A pseudonym, such as P01. Never a real name.")
    ],
    study: StudyOption = Path(),
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A task of config.yaml. By default question, or the task that is replayed.",
        ),
    ] = None,
    list_name: Annotated[
        str | None,
        typer.Option(
            "--list", metavar="NAME", help="By default their last visit's, or the next in turn."
        ),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="By default their last visit's, or the next in turn."),
    ] = None,
    visit: Annotated[
        int | None, typer.Option(metavar="N", help="2 or more, for a participant who comes back.")
    ] = None,
    tracker: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="tobii, eyelink, replay, simulated, mouse or a lab's own. By default the one in "
            "config.yaml.",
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
    rehearse: Annotated[
        bool,
        typer.Option(
            "--rehearse", help="Practise the experimenter's screens. For mouse or simulated."
        ),
    ] = False,
    show_gaze: Annotated[
        bool, typer.Option("--show-gaze", help="Show where the reader looks. For a replay.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with this participant's interrupted session.")
    ] = False,
    live: Annotated[
        bool,
        typer.Option(
            "--live",
            help="Print each sentence's probabilities as gaze arrives, as JSON lines and nothing "
            "else. With --json, the summary is the last line.",
        ),
    ] = False,
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json", help="The model for --live. By default the built-in one."
        ),
    ] = None,
    live_out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.jsonl", help="Add the lines of --live to this file instead."),
    ] = None,
    hook: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:FUNCTION",
            help="Call this function at each onset flip and response, as for EEG triggers.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run one participant through a task, and store each trial as it ends.

    The experimenter's keys work on every screen: F5 pauses, F6 recalibrates, F7 skips, F8 quits
    and F9 starts the trial again.

    \b
    Example:
      relgaze run --study my-study --participant P01 --task question --tracker tobii
      relgaze run --participant pilot --tracker simulated --headless --speed max
      relgaze run --participant P02 --tracker tobii --live --live-out P02.jsonl
    """
    from relgaze.experiment.hooks import load_hook
    from relgaze.jobs import Progress, no_progress
    from relgaze.workflows.session import run_session

    given = {"--using": using, "--live-out": live_out}
    options = [str(word) for pair in given.items() if pair[1] is not None for word in pair]
    if options and not live:
        raise InputError(f"{options[0]} is for live estimates. Add --live, or leave it out.")
    options += ["--hook", hook] if hook else []
    options += ["--rehearse"] * rehearse
    shown: Progress = progress if headless else _line_by_line
    lines = None
    with ExitStack() as stack:
        if live:
            from relgaze.workflows.live import JsonLines

            lines = stack.enter_context(JsonLines(live_out))
            stack.enter_context(lines.alone_on_stdout())
            # A reader that blocks the lines would block the progress, and with it the session.
            shown = no_progress if lines.shares_stderr() else shown
        stack.enter_context(redirect_stdout(sys.stderr))  # PsychoPy and pylink print
        summary = run_session(
            study,
            participant,
            task,
            list=list_name,
            group=group,
            visit=visit,
            tracker=tracker,
            recording=recording,
            headless=headless,
            speed=_factor(speed),
            resume=resume,
            rehearse=rehearse,
            show_gaze=show_gaze,
            progress=shown,
            on_update=lines,
            using=using,
            hook=None if hook is None else load_hook(hook),
            resume_options=[*["--live"] * live, *options],
        )
        takes_stdout = live and live_out is None
        if lines and takes_stdout and as_json:
            lines.last_line = {"summary": with_warnings(asdict(summary))}
    if not as_json:
        console(stderr=takes_stdout).print(*_in_words(summary), sep="\n", soft_wrap=True)
    elif not takes_stdout:
        print_json(asdict(summary))


def _in_words(summary: "SessionSummary") -> list[str]:
    lines = [
        f"{summary.participant}, session {summary.session} ({summary.task}, {summary.source}): "
        f"{summary.status}.",
        f"  Trials: {counts_in_words(summary.trials) or 'none'}",
    ]
    design = {"List": summary.list, "Group": summary.group, "Visit": summary.visit}
    lines += [f"  {name}: {value}" for name, value in design.items() if value not in (None, 1)]
    if summary.answered:
        lines.append(f"  Correct answers: {summary.correct} of {summary.answered}")
    lines.append(f"  Frames dropped while reading: {summary.dropped_frames:,}")
    if summary.assumed_screen:
        lines.append(f"  The screen was not measured, and is stored as {summary.assumed_screen}.")
    if summary.resume_command:
        lines.append(f"To go on: {summary.resume_command}")
    return lines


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
