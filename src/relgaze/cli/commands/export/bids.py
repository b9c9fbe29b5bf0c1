"""`relgaze export bids`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress, with_warnings


def bids(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder, or an unchanged export.")
    ],
    study: StudyOption = Path(),
    eye: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="left, right or cyclopean, for tables that name no eye."),
    ] = None,
    without_excluded: Annotated[
        bool, typer.Option("--without-excluded", help="Leave out participants who are excluded.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a study's gaze, trials and screens as a BIDS 1.11 data set, for sharing.

    'relgaze import' reads it back with the same samples.

    \b
    Example:
      relgaze export bids --study my-study --out my-study-bids
    """
    from relgaze.data.wording import totalled
    from relgaze.workflows.exporting.bids import export_bids

    with progress("Exporting sessions") as on_progress:
        export = export_bids(
            study, out, eye=eye, without_excluded=without_excluded, on_progress=on_progress
        )
    sessions = [session for session, _ in export.written]
    totals = {
        "participants": len({each.participant for each in sessions}),
        "sessions": len(sessions),
        "trials": sum(len(each.trials) for each in sessions),
    }
    labels = {each.participant: f"sub-{export.subjects[each.participant]}" for each in sessions}
    if as_json:
        runs = [
            {"participant": s.participant, "session": s.number, "file": file.as_posix()}
            for s, file in export.written
        ]
        left_out = [
            {"participant": s.participant, "session": s.number, "reason": reason}
            for s, reason in export.left_out
        ]
        listed = {"runs": runs, "left_out": left_out, "excluded": export.excluded}
        print_json(with_warnings({"out": str(out), **totals, **listed}))
        return
    lines = [f"Wrote {out}: {totalled(totals)}."]
    lines += [f"  {name} is {label}." for name, label in labels.items() if label != f"sub-{name}"]
    lines += [f"  Left out {session.title}. {reason}" for session, reason in export.left_out]
    lines.append(
        "Before you share it, add Authors and License to dataset_description.json, and check that "
        "the names in participants.tsv are pseudonyms."
    )
    for line in lines:
        console().print(line, soft_wrap=True)
