"""`relgaze states`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import LARGEST_SEED, JobsOption, JsonOption, SourceArgument, TaskOption
from relgaze.cli.terminal import console, print_json, progress


def states(
    source: SourceArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            show_default="a study's results/states, or ./states",
            help="The folder for the tables and the page.",
        ),
    ] = None,
    task: TaskOption = None,
    condition: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            show_default="condition, else label",
            help="The column of the trials that holds their condition, or 'none' to pool them.",
        ),
    ] = None,
    numbers: Annotated[
        str | None,
        typer.Option(
            "--states",
            metavar="N|N-M",
            show_default="1-6",
            help="The number of states, or a range to choose it from.",
        ),
    ] = None,
    seed: Annotated[
        int,
        typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="Seeds the folds and the starts."),
    ] = 0,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the states that readers pass through, such as scanning, reading and deciding.

    A hidden Markov model is fitted to fixations and saccades. With several conditions, it also
    predicts each held-out trial's.

    \b
    Example:
      relgaze states pascal
      relgaze states my-study --task search --states 2-5
    """
    from relgaze.cli.state_tables import print_states
    from relgaze.models.states.fitting import DEFAULT_NUMBERS
    from relgaze.workflows.states.finding import PAGE, find_states, parse_numbers

    found = find_states(
        source,
        out,
        task=task,
        condition=condition,
        numbers=DEFAULT_NUMBERS if numbers is None else parse_numbers(numbers),
        seed=seed,
        n_jobs=jobs,
        progress=progress,
    )
    if as_json:
        print_json({**found.summary, "out": str(found.folder)})
        return
    print_states(found.summary)
    console().print(f"\nWrote {found.folder / PAGE}, and the tables beside it.", soft_wrap=True)
