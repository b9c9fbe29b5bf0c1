"""`relgaze export tables`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JobsOption, JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress


def tables(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder, or an unchanged export.")
    ],
    study: StudyOption = Path(),
    format: Annotated[str, typer.Option(metavar="NAME", help="csv, parquet or xlsx.")] = "csv",
    predictions: Annotated[
        bool | None,
        typer.Option(
            "--predictions/--no-predictions",
            show_default="if the study has some",
            help="Add held-out predictions.",
        ),
    ] = None,
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json",
            show_default="the built-in model",
            help="Predicts the trials that cannot be predicted out of fold.",
        ),
    ] = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write tidy tables for statistics, with a codebook and an R script.

    Participants, trials, sentences, words and fixations. Practice and excluded trials are marked,
    not dropped: keep the rows in which 'included' is true.

    \b
    Example:
      relgaze export tables --study my-study --out tables
      Rscript tables/mixed_models.R
    """
    from relgaze.data.wording import totalled
    from relgaze.workflows.exporting.tables.study import MODELS_SCRIPT, export_tables

    export = export_tables(
        study,
        out,
        format=format.lower(),
        predictions=predictions,
        using=using,
        n_jobs=jobs,
        progress=progress,
    )
    if as_json:
        print_json({"out": str(out), "format": format.lower(), **vars(export)})
        return
    console().print(
        f"Wrote {out}: {totalled(export.rows)}.",
        "codebook.csv describes every column. For analysis, keep the rows where included is true.",
        f"To fit mixed models, run {out / MODELS_SCRIPT} with Rscript.",
        sep="\n",
        soft_wrap=True,
    )
