"""`relgaze ratings import`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.errors import InputError

_SCALE = re.compile(r"(-?\d+(?:\.\d+)?)\s*(?:-|\.\.|:|,|to)\s*(-?\d+(?:\.\d+)?)")
_OUTCOMES = {
    "imported": "imported as {name}",
    "replaced": "replaced the earlier {name}",
    "unchanged": "already imported as {name}, so nothing was added",
}


def import_(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table of user, item and rating: text or xlsx.")
    ],
    study: StudyOption = Path(),
    liked_from: Annotated[
        float | None,
        typer.Option(
            metavar="N",
            help="The lowest rating that counts as liked. By default 1 for ratings of 0 and 1, "
            "and otherwise the scale's top quarter.",
        ),
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(metavar="LOW-HIGH", help="Refuse ratings outside this range, such as 1-5."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--name",
            metavar="NAME",
            show_default="the file's name",
            help="What the study calls the table.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Add a table of ratings to a study. It replaces an earlier table of the same name.

    An item is a title's id or its text. Any other item is kept as a document of your own.

    \b
    Example:
      relgaze ratings import ratings.csv --study my-study --liked-from 4 --scale 1-5
    """
    limits = None if scale is None else _limits(scale)
    from relgaze.workflows.ratings.importing import import_ratings

    with progress("Importing ratings"):
        done = import_ratings(file, study, liked_from=liked_from, scale=limits, name=name)
    if as_json:
        print_json({"study": str(study), "file": str(file), **asdict(done)})
        return
    console().print(
        f"{file}: {_OUTCOMES[done.status].format(name=done.name)}.\n"
        f"  Ratings: {done.ratings:,}, of which {done.liked:,} liked (from {done.liked_from:g})\n"
        f"  Users: {done.users:,}\n"
        f"  Items: {done.items:,}, of which {done.items - done.other_items:,} among the titles",
        soft_wrap=True,
    )


def _limits(scale: str) -> tuple[float, float]:
    if not (match := _SCALE.fullmatch(scale.strip())):
        raise InputError(f"--scale {scale!r} is no range. Give the lowest and highest, as in 1-5.")
    return float(match[1]), float(match[2])
