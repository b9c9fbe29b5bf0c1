"""`relgaze study remove`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli import erased
from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.errors import InputError


def remove(
    participant: Annotated[
        str | None, typer.Option(metavar="ID", help="Remove all that is stored of this person.")
    ] = None,
    session: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Remove one session: by its id in 'study list', or with --participant by its "
            "number.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    study: StudyOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Delete a participant or a session for good, and leave no trace in the study.

    It says what will go, and asks. Afterwards it names the models and exports that hold the data.

    \b
    Example:
      relgaze study remove --study my-study --participant P02
    """
    from relgaze.workflows.keeping import removing

    if not yes:
        lines = erased.covered(removing.plan_removal(study, participant, session))
        also = "with their gaze, tracker files and corrections, and the results and the report."
        prompt = "\n".join(["This deletes for good:", *lines, also, "Go on? [y/N] "])
        console(stderr=True).print(prompt, end="", soft_wrap=True)
        if (sys.stdin.readline() if sys.stdin else "").strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was removed. To go on, answer y, or add --yes.")
    with progress("Removing"):
        done = removing.remove(study, participant, session)
    if as_json:
        print_json(erased.as_json(done))
        return
    console().print(
        "Removed:",
        *erased.covered(done),
        "The results and the report are gone. Make them again with 'relgaze report'.",
        *erased.out_of_reach(done, "the data"),
        sep="\n",
        soft_wrap=True,
    )
