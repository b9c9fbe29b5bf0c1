"""`relgaze run`."""

import math
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import asdict
from functools import partial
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
from relgaze.data.wording import first_few
from relgaze.errors import InputError, unexpected, warn

if TYPE_CHECKING:
    from relgaze.workflows.config import Config
    from relgaze.workflows.monitoring.standing import Standing
    from relgaze.workflows.session import SessionSummary

_TRIALS_NAMED = 5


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
    monitor: Annotated[
        bool,
        typer.Option(
            "--monitor",
            help="Serve the experimenter a page for a second screen, with the gaze, its quality "
            "and buttons.",
        ),
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="The monitor's. 0 takes a free one.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the monitor's address.")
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
    and F9 starts the trial again. The session ends by saying whether the participant passes the
    exclusion rules.

    \b
    Example:
      relgaze run --study my-study --participant P01 --task question --tracker tobii --monitor
      relgaze run --participant pilot --tracker simulated --headless --speed max
      relgaze run --participant P02 --tracker tobii --live --live-out P02.jsonl
    """
    from relgaze.experiment.hooks import load_hook
    from relgaze.jobs import Progress, no_progress
    from relgaze.workflows.config import load_config
    from relgaze.workflows.monitoring.link import Monitor
    from relgaze.workflows.session import run_session

    given = {"--using": using, "--live-out": live_out}
    options = [str(word) for pair in given.items() if pair[1] is not None for word in pair]
    if options and not live:
        raise InputError(f"{options[0]} is for live estimates. Add --live, or leave it out.")
    options += ["--hook", hook] if hook else []
    options += ["--rehearse"] * rehearse
    of_monitor = ["--port", str(port)] * bool(port) + ["--no-browser"] * no_browser
    if of_monitor and not monitor:
        raise InputError(f"{of_monitor[0]} is for the monitor. Add --monitor, or leave it out.")
    options += ["--monitor"] * monitor + of_monitor
    on_serving = partial(_announce, opens_browser=not no_browser)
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
        config = load_config(study)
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
            monitor=Monitor("relgaze.web.monitor", on_serving, port) if monitor else None,
            config=config,
            progress=shown,
            on_update=lines,
            using=using,
            hook=None if hook is None else load_hook(hook),
            resume_options=[*["--live"] * live, *options],
        )
        standing = _standing(study, summary, config)
        result = asdict(summary) | {"exclusion": standing and standing.to_dict()}
        takes_stdout = live and live_out is None
        if lines and takes_stdout and as_json:
            lines.last_line = {"summary": with_warnings(result)}
    if not as_json:
        console(stderr=takes_stdout).print(*_in_words(summary, standing), sep="\n", soft_wrap=True)
    elif not takes_stdout:
        print_json(result)


def _announce(url: str, opens_browser: bool) -> None:
    print_message("Monitor", url)
    if opens_browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _standing(study: Path, summary: "SessionSummary", config: "Config") -> "Standing | None":
    """Judge the participant. The session is stored by now, so no fault here fails the command."""
    from relgaze.workflows.monitoring.standing import Judge

    try:
        return Judge(study, summary.participant, summary.session, config).standing()
    except Exception as error:
        why = error if isinstance(error, InputError) else unexpected(error)
        warn(f"The session is stored, but the exclusion rules could not be applied. {why}")
        return None


def _in_words(summary: "SessionSummary", standing: "Standing | None") -> list[str]:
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
    if standing:
        lines += _verdict_in_words(summary, standing)
    if summary.resume_command:
        lines.append(f"To go on: {summary.resume_command}")
    return lines


def _verdict_in_words(summary: "SessionSummary", standing: "Standing") -> list[str]:
    who, so_far = summary.participant, " so far" * (summary.status != "complete")
    if standing.verdict == "excluded":
        lines = [f"{who} is excluded{so_far}: {standing.reasons}."]
    elif standing.n_complete:
        lines = [f"{who} passes the exclusion rules{so_far}."]
    else:
        return [f"{who} has no complete trial for the exclusion rules to judge."]
    known = [each for each in standing.checks if each.value is not None]
    lines += [f"  Passed: {each.words}" for each in known if not each.is_broken]
    if unknown := [each.rule.title for each in standing.checks if each.value is None]:
        lines.append(f"  Not judged, for want of data: {', '.join(unknown)}")
    if trials := [f"{name} ({why})" for name, why in standing.excluded_trials.items()]:
        lines.append(f"  Trials that break a rule: {first_few(trials, _TRIALS_NAMED)}")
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
