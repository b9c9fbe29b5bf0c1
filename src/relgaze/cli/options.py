"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.models.named import MODELS

MODEL_NAMES = ", ".join(MODELS)
LARGEST_SEED = 2**32 - 1

# Text, since as paths "pascal" and "./pascal" would be the same.
SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        help="A study folder, a PASCAL challenge table (.dat, .csv or .arff), "
        "or 'pascal' for the public one.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cores to use. By default, all.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Run on the workers of a Dask scheduler: tcp://HOST:PORT, or its scheduler file.",
    ),
]
StudyOption = Annotated[
    Path, typer.Option(metavar="DIR", show_default="the current folder", help="The study folder.")
]
TaskOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which task, if the study holds several.")
]
QuotaOption = Annotated[
    str | None,
    typer.Option(
        "--quota",
        metavar="COUNTS",
        help="The sentences of each class on every screen, such as I=5,R=4,C=1. "
        "'question' means that, and 'titles' I=4,R=2.",
    ),
]
