"""`relgaze train`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import (
    LARGEST_SEED,
    MODEL_NAMES,
    BalancedOption,
    FeatureOption,
    JobsOption,
    JsonOption,
    SourcesArgument,
    TaskOption,
)
from relgaze.cli.terminal import console, counts_in_words, print_json, progress
from relgaze.errors import InputError
from relgaze.models.named import DEFAULT_MODEL, MODELS, model_class


def train(
    sources: SourcesArgument,
    out: Annotated[Path, typer.Option(metavar="MODEL.json", help="The model file to write.")],
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", show_default=DEFAULT_MODEL, help=f"One of: {MODEL_NAMES}."),
    ] = None,
    adapt: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json",
            help="Adapt this model, or 'builtin', instead of training a new one.",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="Seeds the model's fit.")
    ] = 0,
    feature: FeatureOption = None,
    balanced: BalancedOption = False,
    task: TaskOption = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a model to labelled gaze, and save it.

    \b
    Example:
      relgaze train pascal --out model.json
      relgaze train lab-a lab-b --balanced --out both.json
      relgaze train my-study --adapt builtin --out lab.json
    """
    if adapt is not None and model is not None:
        raise InputError("--adapt keeps the kind of model that it is given. Leave out --model.")
    from relgaze.workflows import relevance
    from relgaze.workflows.builtin import model_path
    from relgaze.workflows.model_file import load_model, save_model
    from relgaze.workflows.outputs import check_output
    from relgaze.workflows.sources import load_sources

    # A mistyped name should not wait for a download.
    base = None if adapt is None else load_model(model_path(adapt))
    name = base.name if base else DEFAULT_MODEL if model is None else model
    model_class(name)
    features = list(dict.fromkeys([*(base.features if base else ()), *(feature or ())]))
    loaded = load_sources(sources, task=task, features=features, n_jobs=jobs, progress=progress)
    check_output(out, **loaded.inputs, **({} if adapt is None else {"model": model_path(adapt)}))
    with progress(f"{'Adapting' if base else 'Training'} {name}"):
        if base:
            trained = relevance.adapt(loaded, base, seed, balanced=balanced)
        else:
            trained = relevance.train(loaded, name, seed, jobs, balanced=balanced)
    save_model(trained, out)

    data, earlier = trained.training_data, trained.adapted_from
    if as_json:
        print_json(
            {
                "out": str(out),
                "model": name,
                "training_data": data.model_dump(exclude={"trial_digests"}),
                "adapted_from": earlier.model_dump(exclude={"trial_digests"}) if earlier else None,
                "training_summary": trained.training_summary,
            }
        )
        return
    counts = counts_in_words(data.class_counts)
    lines = [
        f"Adapted {name}, which was trained on {earlier.source}."
        if earlier
        else f"Trained {name}: {MODELS[name].description}.",
        f"  data: {data.trials:,} trials ({counts})"
        if loaded.batch.whole_trials
        else f"  data: {data.sentences:,} sentences ({counts}) in {data.trials:,} trials",
    ]
    for fact, value in trained.training_summary.items():
        if not isinstance(value, list | dict):
            shown = f"{value:.4g}" if isinstance(value, float) else value
            lines.append(f"  {fact.replace('_', ' ')}: {shown}")
    console().print(*lines, f"Wrote {out}", sep="\n", soft_wrap=True)
