"""`relgaze study annotate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.data.wording import counted, listed

_KINDS = ("added", "replaced", "erased", "unchanged", "kept")


def annotate(
    table: Annotated[
        Path,
        typer.Argument(metavar="TABLE", help="Keys, and the columns to add: text or xlsx."),
    ],
    study: StudyOption = Path(),
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="A key. Repeat it, or put commas between them. By default, those of participant, "
            "session, task, item, trial, sentence, word and text that the table has.",
        ),
    ] = None,
    erase: Annotated[
        bool, typer.Option("--erase", help="An empty cell takes the study's value away.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Add or replace columns of the trials or words: labels, conditions, regions or covariates.

    It needs neither the recordings nor the boxes, and keeps whatever the table does not name.

    \b
    Example:
      relgaze study annotate labels.csv --study my-study
    """
    from relgaze.workflows.keeping.annotating import annotate_study

    keys = [name.strip() for names in by or () for name in names.split(",") if name.strip()]
    done = annotate_study(study, table, by=keys, erase=erase, dry_run=dry_run, progress=progress)
    if as_json:
        print_json({"study": str(study), "file": str(table), "dry_run": dry_run, **asdict(done)})
        return
    lines = [
        f"{table}: {done.rows_matched:,} of {counted(done.rows, 'row')} matched {done.matched:,} "
        f"of the study's {counted(done.in_study, done.unit)}, by {listed(done.keys)}."
    ]
    for each in done.columns:
        counts = [f"{n:,} {kind}" for kind in _KINDS if (n := getattr(each, kind))]
        lines.append(f"  {each.column}, of {each.table}: {', '.join(counts) or 'no values'}")
    if any(each.kept for each in done.columns):
        lines.append("A value is kept where the table's cell is empty. --erase takes it away.")
    sessions = counted(done.sessions_changed, "session")
    if not done.sessions_changed:
        lines.append("Nothing changed.")
    elif dry_run:
        lines.append(f"Without --dry-run, this changes {sessions}.")
    else:
        lines.append(f"Changed {sessions}. 'relgaze analyze' brings the results up to date.")
    console().print("\n".join(lines), soft_wrap=True)
