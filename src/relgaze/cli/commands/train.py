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
    LabelsOption,
    SourcesArgument,
    TaskOption,
    ThresholdOption,
)
from relgaze.cli.terminal import console, counts_in_words, print_json, progress
from relgaze.models.named import DEFAULT_MODEL, MODELS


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
    labels: LabelsOption = None,
    threshold: ThresholdOption = None,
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
    from relgaze.data.wording import counted
    from relgaze.study.corpus import Corpus
    from relgaze.workflows.builtin import model_path
    from relgaze.workflows.outputs import check_output
    from relgaze.workflows.relevance import judges_whole_trials

    corpus = Corpus(*sources, n_jobs=jobs, progress=progress)
    check_output(out, **corpus.inputs, **({} if adapt is None else {"model": model_path(adapt)}))
    trained = corpus.train(
        model,
        adapt=adapt,
        features=feature or (),
        balanced=balanced,
        seed=seed,
        task=task,
        labels=labels,
        threshold=threshold,
    )
    trained.save(out)

    name = trained.name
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
    counts, trials = counts_in_words(data.class_counts), counted(data.trials, "trial")
    lines = [
        f"Adapted {name}, which was trained on {earlier.source}."
        if earlier
        else f"Trained {name}: {MODELS[name].description}.",
        f"  data: {trials} ({counts})"
        if judges_whole_trials(trained)
        else f"  data: {counted(data.sentences, 'sentence')} ({counts}) in {trials}",
    ]
    for fact, value in trained.training_summary.items():
        if not isinstance(value, list | dict):
            shown = f"{value:.4g}" if isinstance(value, float) else value
            lines.append(f"  {fact.replace('_', ' ')}: {shown}")
    console().print(*lines, f"Wrote {out}", sep="\n", soft_wrap=True)
