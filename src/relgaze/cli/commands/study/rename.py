"""`relgaze study rename`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli import erased
from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.data.wording import counted


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The participant's present name.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The name that takes its place.")],
    join: Annotated[
        bool, typer.Option("--join", help="NEW is in the study already, and is the same person.")
    ] = False,
    study: StudyOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Give a participant another name, and leave no trace of the old one in the study.

    \b
    Example:
      relgaze study rename P02 P20 --study my-study
    """
    from relgaze.workflows.keeping import removing

    with progress("Renaming"):
        done = removing.rename(study, old, new, join=join)
    if as_json:
        print_json(erased.as_json(done) | {"new": new.strip()})
        return
    ratings = " and in the ratings" * done.has_ratings
    console().print(
        f"Renamed {done.participant} to {new.strip()} in "
        f"{counted(len(done.sessions), 'session')}{ratings}.",
        "The results and the report are gone. Make them again with 'relgaze report'.",
        *erased.out_of_reach(done, "the old name"),
        sep="\n",
        soft_wrap=True,
    )
