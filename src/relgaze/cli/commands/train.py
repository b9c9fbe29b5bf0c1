"""`relgaze train`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import (
    LARGEST_SEED,
    MODEL_NAMES,
    JobsOption,
    JsonOption,
    SourceArgument,
    TaskOption,
)
from relgaze.cli.terminal import console, counts_in_words, print_json, progress


def train(
    source: SourceArgument,
    out: Annotated[Path, typer.Option(metavar="MODEL.json", help="The model file to write.")],
    model: Annotated[str, typer.Option(metavar="NAME", help=f"One of: {MODEL_NAMES}.")] = "dhmm",
    seed: Annotated[
        int, typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="Seeds the model's fit.")
    ] = 0,
    task: TaskOption = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a model to labelled gaze, and save it.

    \b
    Example:
      relgaze train pascal --model dhmm --out model.json
    """
    from relgaze.models.named import MODELS, model_class
    from relgaze.workflows import relevance
    from relgaze.workflows.model_file import save_model
    from relgaze.workflows.outputs import check_output
    from relgaze.workflows.sources import load_source

    model_class(model)  # a mistyped name should not wait for a download
    loaded = load_source(source, task=task, n_jobs=jobs, progress=progress)
    check_output(out, **loaded.inputs)
    with progress(f"Training {model}"):
        trained = relevance.train(loaded, model, seed, jobs)
    save_model(trained, out)

    data = trained.training_data
    if as_json:
        print_json(
            {
                "out": str(out),
                "model": model,
                "training_data": data.model_dump(exclude={"trial_digests"}),
                "training_summary": trained.training_summary,
            }
        )
        return
    lines = [
        f"Trained {model}: {MODELS[model].description}.",
        f"  data: {data.sentences:,} sentences ({counts_in_words(data.class_counts)}) "
        f"in {data.trials:,} trials",
    ]
    for fact, value in trained.training_summary.items():
        if not isinstance(value, list | dict):
            shown = f"{value:.4g}" if isinstance(value, float) else value
            lines.append(f"  {fact.replace('_', ' ')}: {shown}")
    console().print(*lines, f"Wrote {out}", sep="\n", soft_wrap=True)
