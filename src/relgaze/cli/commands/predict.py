"""`relgaze predict`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JobsOption, JsonOption, SourceArgument, TaskOption
from relgaze.cli.terminal import console, counts_in_words, print_json, progress
from relgaze.errors import InputError


def predict(
    source: SourceArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The predictions table to write.")],
    using: Annotated[
        Path | None, typer.Option(metavar="MODEL.json", help="A model from 'relgaze train'.")
    ] = None,
    task: TaskOption = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give each sentence's class probabilities, from a trained model.

    \b
    Example:
      relgaze predict new.dat --using model.json --out predictions.csv
    """
    if using is None:
        raise InputError(
            "Name a model file with --using MODEL.json. "
            "To make one, run: relgaze train pascal --out model.json"
        )
    from relgaze.data.csv_output import write_csv
    from relgaze.models.base import in_display_order
    from relgaze.workflows import relevance
    from relgaze.workflows.model_file import load_model
    from relgaze.workflows.outputs import check_output
    from relgaze.workflows.sources import load_source

    trained = load_model(using)
    loaded = load_source(
        source,
        task=task,
        to_learn=False,
        whole_trials=relevance.judges_whole_trials(trained),
        n_jobs=jobs,
        progress=progress,
    )
    check_output(out, model=using, **loaded.inputs)
    with progress("Predicting"):
        predictions = relevance.predict(loaded, trained)
        write_csv(predictions, out)

    classes = in_display_order(trained.model.classes_.tolist())
    counts = {name: int((predictions["predicted"] == name).sum()) for name in classes}
    if as_json:
        print_json(
            {
                "out": str(out),
                "model": trained.name,
                "sentences": len(predictions),
                "predicted": counts,
            }
        )
        return
    console().print(
        f"Predicted {len(predictions):,} sentences with {trained.name}: {counts_in_words(counts)}.",
        f"Wrote {out}",
        sep="\n",
        soft_wrap=True,
    )
