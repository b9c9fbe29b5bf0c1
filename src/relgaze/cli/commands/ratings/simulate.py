"""`relgaze ratings simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress


def simulate(
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The ratings table to write.")],
    study: StudyOption = Path(),
    raters: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many.")] = 22,
    as_json: JsonOption = False,
) -> None:
    """Write simulated raters' picks in the titles task, to try 'ratings import' and 'recommend'.

    \b
    Example:
      relgaze ratings simulate --study trial --raters 22 --out simulated.csv
    """
    from relgaze.workflows.ratings.simulating import simulate_ratings

    with progress("Simulating raters"):
        ratings = simulate_ratings(study, out, raters)
    if as_json:
        print_json({"out": str(out), "simulated": True, "raters": raters, "ratings": len(ratings)})
        return
    console().print(
        f"Wrote {len(ratings):,} simulated ratings by {raters:,} raters to {out}", soft_wrap=True
    )
