"""`relgaze import`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.screen_options import (
    DistanceCmOption,
    ScreenCmOption,
    ScreenPxOption,
    screen_from_options,
)
from relgaze.cli.terminal import console, print_json, print_message, progress
from relgaze.data.wording import counted

if TYPE_CHECKING:
    from relgaze.workflows.importing import FileOutcome

_NAMES_SHOWN = 5


def import_(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Recordings, or folders of them, BIDS too."),
    ],
    study: StudyOption = Path(),
    words: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of word boxes. May be repeated."),
    ] = None,
    trials: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of trial, participant, item and label."),
    ] = None,
    participant: Annotated[
        str | None, typer.Option(metavar="ID", help="Whose recordings these are.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", show_default="reading", help="What the participants did."),
    ] = None,
    screen_px: ScreenPxOption = None,
    screen_cm: ScreenCmOption = None,
    distance_cm: DistanceCmOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add recordings to a study, which is made if it does not exist.

    A recording is stored once. To change its words, trials, participant, task or screen, import
    it again with those options.

    \b
    Example:
      relgaze import recordings --study my-study --words words.csv --trials trials.csv
    """
    screen = screen_from_options(screen_px, screen_cm, distance_cm)
    from relgaze.workflows.importing import import_files

    with progress("Importing") as on_progress:
        outcomes = import_files(
            files,
            study,
            words=words or (),
            trials=trials,
            participant=participant,
            task=task,
            screen=screen,
            on_progress=on_progress,
        )
    counts = Counter[str](outcome.status for outcome in outcomes)
    if as_json:
        statuses = ("imported", "updated", "unchanged", "skipped", "failed")
        totals = {status: counts[status] for status in statuses}
        print_json({"study": str(study), **totals, "files": list(map(_as_json, outcomes))})
    else:
        _print_outcomes(outcomes)
    for outcome in outcomes:
        if outcome.status == "failed":
            print_message("Error", str(outcome.reason))
    if counts["failed"]:
        raise typer.Exit(2)


def _as_json(outcome: "FileOutcome") -> dict[str, Any]:
    sessions = [
        {"participant": each.participant, "session": each.number, "trials": len(each.trials)}
        for each in outcome.sessions
    ]
    return {
        "file": str(outcome.path),
        "status": outcome.status,
        "sessions": sessions,
        "changes": outcome.changes,
        "reason": outcome.reason,
    }


def _print_outcomes(outcomes: list["FileOutcome"]) -> None:
    lines = [f"{outcome.path}: {_in_words(outcome)}" for outcome in outcomes if outcome.sessions]
    if skipped := [outcome.path.name for outcome in outcomes if outcome.status == "skipped"]:
        more = ", ... (--json lists all, with reasons)" * (len(skipped) > _NAMES_SHOWN)
        lines.append(
            f"Skipped {len(skipped):,} other file(s): {', '.join(skipped[:_NAMES_SHOWN])}{more}"
        )
    for line in lines:
        console().print(line, soft_wrap=True)


def _in_words(outcome: "FileOutcome") -> str:
    first, *others = outcome.sessions
    n_trials = sum(len(session.trials) for session in outcome.sessions)
    held = (
        f"{len(others) + 1:,} sessions"
        if others
        else f"{first.participant}, session {first.number}"
    )
    held += f", with {counted(n_trials, 'trial')}"
    if outcome.status == "unchanged":
        return f"already imported as {held}. Nothing was added."
    if outcome.status == "updated":
        return f"already imported; updated its {', '.join(outcome.changes)}. It is now {held}."
    return f"imported as {held}."
