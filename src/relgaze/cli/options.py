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
SourcesArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="Study folders, PASCAL challenge tables (.dat, .csv or .arff), "
        "or 'pascal' for the public one. Several are used as one.",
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
FeatureOption = Annotated[
    list[str] | None,
    typer.Option(
        "--feature",
        metavar="COLUMN",
        help="A numeric column of the words table that models may use. Repeat for several.",
    ),
]
LabelsOption = Annotated[
    str | None,
    typer.Option(
        "--labels",
        metavar="sheet|reader",
        help="Take only these labels. By default the reader's, and else the sheet's.",
    ),
]
ThresholdOption = Annotated[
    str | None,
    typer.Option(
        "--threshold",
        metavar="VALUE",
        help="Cut graded labels: this grade and those above it are R, and the others I.",
    ),
]
BalancedOption = Annotated[
    bool, typer.Option("--balanced", help="Give every class equal weight, however rare it is.")
]
ConsensusOption = Annotated[
    Path | None,
    typer.Option(
        "--consensus",
        metavar="FILE",
        help="Pool each item's readers, and write one judgement for each sentence as CSV.",
    ),
]
