"""`relgaze study verify`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.data.wording import counted


def verify(
    repair: Annotated[
        bool, typer.Option("--repair", help="Bring back what the database has lost.")
    ] = False,
    study: StudyOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Read all that a study has stored, and say what is damaged or lost.

    It exits with status 2 if a fault remains.

    \b
    Example:
      relgaze study verify --study my-study --repair
    """
    from relgaze.workflows.keeping import verifying

    with progress("Verifying") as on_progress:
        found = verifying.verify(study, repair=repair, on_progress=on_progress)
    if as_json:
        print_json(asdict(found))
    else:
        console().print(
            *found.repaired,
            *(f"{fault.message} {fault.remedy}" for fault in found.faults),
            f"Read {counted(found.sessions, 'session')} and {counted(found.tables, 'table')}: "
            f"{counted(len(found.faults), 'fault') if found.faults else 'no faults'}.",
            sep="\n",
            soft_wrap=True,
        )
    if found.faults:
        raise typer.Exit(2)
