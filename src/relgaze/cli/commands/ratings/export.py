"""`relgaze ratings export`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, counts_in_words, print_json, progress
from relgaze.data.wording import totalled


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV table to write.")],
    study: StudyOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Write all of a study's ratings as one table: the form's, imported ones, and readers' picks.

    \b
    Example:
      relgaze ratings export --study my-study --out ratings.csv
    """
    from relgaze.workflows.ratings.collected import export_ratings

    with progress("Gathering ratings"):
        table = export_ratings(study, out)
    totals = {
        "ratings": len(table),
        "users": table["user"].nunique(),
        "items": table["item"].nunique(),
    }
    sources = Counter(table["source"])
    if as_json:
        print_json({"out": str(out), **totals, "sources": sources})
    else:
        lines = f"Wrote {out}: {totalled(totals)}.\n  By source: {counts_in_words(sources)}"
        console().print(lines, soft_wrap=True)
