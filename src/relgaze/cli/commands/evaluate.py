"""`relgaze evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import (
    LARGEST_SEED,
    MODEL_NAMES,
    JobsOption,
    JsonOption,
    QuotaOption,
    SchedulerOption,
    SourceArgument,
    TaskOption,
)
from relgaze.cli.terminal import console, print_json, progress
from relgaze.errors import InputError
from relgaze.models.named import COMPARED, model_class


def evaluate(
    source: SourceArgument,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            show_default=", ".join(COMPARED),
            help=f"May be repeated. Any of: {MODEL_NAMES}.",
        ),
    ] = None,
    split: Annotated[
        str,
        typer.Option(metavar="NAME", help="What to hold out: items, participants or both."),
    ] = "items",
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="The number of folds.")] = 5,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="Deal the folds at random."),
    ] = None,
    quota: QuotaOption = None,
    task: TaskOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the held-out predictions.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score and compare models on data that they were not trained on.

    An item is a question with its screen. By default whole items are held out, so that no model
    gains by remembering a screen.

    \b
    Example:
      relgaze evaluate pascal --model lda --model hmm --model dhmm
      relgaze evaluate pascal --model crf --quota I=5,R=4,C=1
    """
    from relgaze import __version__
    from relgaze.cli.evaluation_tables import print_evaluation
    from relgaze.data.csv_output import write_csv
    from relgaze.models.evaluation.cross_validation import cross_validate
    from relgaze.models.quota import parse_quota
    from relgaze.workflows.outputs import check_output
    from relgaze.workflows.sources import load_source, require_classes

    models = {name: model_class(name) for name in model or COMPARED}
    counts = None if quota is None else parse_quota(quota)
    loaded = load_source(source, task=task, n_jobs=jobs, scheduler=scheduler, progress=progress)
    require_classes(loaded)
    if counts is not None and loaded.whole_trials:
        raise InputError(
            f"--quota counts a screen's sentences, and {loaded.path} labels whole screens. "
            "Leave it out."
        )
    if out is not None:
        check_output(out, **loaded.inputs)
    with progress("Fitting folds") as on_progress:
        evaluation = cross_validate(
            loaded.batch,
            models,
            split=split,
            n_folds=folds,
            seed=seed,
            quota=counts,
            skip_unfit=not model,
            n_jobs=jobs,
            scheduler=scheduler,
            on_progress=on_progress,
        )
    if out is not None:
        write_csv(evaluation.predictions(), out)

    if as_json:
        origin = {"relgaze_version": __version__, "source": loaded.name, "sha256": loaded.sha256}
        print_json({**origin, **evaluation.to_dict()})
        return
    print_evaluation(evaluation, loaded.name, loaded.batch.unit)
    if out is not None:
        console().print(f"\nWrote {out}", soft_wrap=True)
