"""`relgaze evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import (
    LARGEST_SEED,
    MODEL_NAMES,
    BalancedOption,
    ConsensusOption,
    FeatureOption,
    JobsOption,
    JsonOption,
    LabelsOption,
    QuotaOption,
    SchedulerOption,
    SourcesArgument,
    TaskOption,
    ThresholdOption,
)
from relgaze.cli.terminal import console, print_json, progress
from relgaze.models.named import COMPARED


def evaluate(
    sources: SourcesArgument,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            show_default=", ".join(COMPARED),
            help=f"May be repeated. Any of: {MODEL_NAMES}.",
        ),
    ] = None,
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json",
            help="Score a model from 'relgaze train', or 'builtin', without training it.",
        ),
    ] = None,
    no_baselines: Annotated[
        bool, typer.Option("--no-baselines", help="Leave out dwell, no-gaze and text.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="items",
            help="What to hold out: items, participants or both.",
        ),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="A column of the trials to hold out, in place of the item."
        ),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="The number of folds.")] = 5,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="Deal the folds at random."),
    ] = None,
    feature: FeatureOption = None,
    balanced: BalancedOption = False,
    quota: QuotaOption = None,
    task: TaskOption = None,
    labels: LabelsOption = None,
    threshold: ThresholdOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the held-out predictions.")
    ] = None,
    consensus: ConsensusOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score and compare models on data that they were not trained on.

    An item is a question with its screen. By default whole items are held out, so that no model
    gains by remembering a screen. Simple baselines show whether gaze added anything.

    \b
    Example:
      relgaze evaluate pascal --model lda --model hmm --model dhmm
      relgaze evaluate pascal --model crf --quota I=5,R=4,C=1
      relgaze evaluate pascal --model ensemble --consensus consensus.csv
    """
    from relgaze import __version__
    from relgaze.cli.evaluation_tables import print_evaluation, print_verdicts
    from relgaze.data.csv_output import write_csv
    from relgaze.study.corpus import Corpus
    from relgaze.workflows.builtin import model_path
    from relgaze.workflows.outputs import check_outputs

    corpus = Corpus(*sources, n_jobs=jobs, scheduler=scheduler, progress=progress)
    inputs = corpus.inputs | ({} if using is None else {"model": model_path(using)})
    written = check_outputs([out, consensus], inputs)
    evaluation = corpus.evaluate(
        model,
        using=using,
        baselines=not no_baselines,
        split=split,
        group=group,
        n_folds=folds,
        seed=seed,
        features=feature or (),
        balanced=balanced,
        quota=quota,
        consensus=consensus is not None,
        task=task,
        labels=labels,
        threshold=threshold,
    )
    if out is not None:
        write_csv(evaluation.predictions(also=model or ()), out)
    if consensus is not None and evaluation.consensus:
        write_csv(evaluation.consensus.table, consensus)

    if as_json:
        origin = {
            "relgaze_version": __version__,
            "source": evaluation.source,
            "sha256": evaluation.sha256,
        }
        print_json({**origin, "balanced": balanced, **evaluation.to_dict()})
        return
    print_evaluation(evaluation, evaluation.source, evaluation.unit)
    for path in written:
        console().print(f"\nWrote {path}", soft_wrap=True)
    print_verdicts(evaluation)
