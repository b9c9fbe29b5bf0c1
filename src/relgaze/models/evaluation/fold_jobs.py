"""Training and predicting fold by fold, in parallel."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, InputWarning
from relgaze.jobs import OnProgress, run_all
from relgaze.models.base import RelevanceModel
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.evaluation.splits import Fold, with_their_trials


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one model made of one fold. `probabilities` are (test sequences, `classes`)."""

    classes: list[str]
    probabilities: Floats
    training_summary: dict[str, Any]
    warnings: list[tuple[str, type[Warning]]]


def run_fold(
    name: str, model_class: type[RelevanceModel], batch: SequenceBatch, fold: Fold
) -> FoldResult:
    """Fit a new model and predict. Arguments and result can be pickled, to run on any worker."""
    takes_unlabelled = getattr(model_class, "takes_unlabelled", False)
    train = with_their_trials(batch, fold.train) if takes_unlabelled else fold.train
    # On one thread, so that a result does not depend on how many folds run at once.
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always")
        try:
            model = model_class(random_state=0, n_threads=1).fit(batch.take(train))
            probabilities = predict_blind(model, batch.take(fold.test))
        except InputError as error:
            raise InputError(f"Cannot evaluate the model {name!r}. {error}") from error
    raised = list(dict.fromkeys((str(warning.message), warning.category) for warning in caught))
    return FoldResult(model.classes_.tolist(), probabilities, model.training_summary(), raised)


def _result_or_refusal(
    name: str, model_class: type[RelevanceModel], batch: SequenceBatch, fold: Fold
) -> FoldResult | InputError:
    try:
        return run_fold(name, model_class, batch, fold)
    except InputError as refusal:
        return refusal


def run_folds(
    batch: SequenceBatch,
    folds: Sequence[Fold],
    models: Mapping[str, type[RelevanceModel]],
    n_jobs: int | None,
    scheduler: str | None,
    on_progress: OnProgress,
    skip_unfit: bool = False,
) -> dict[str, list[FoldResult]]:
    """Each model's result on each fold. A warning that folds raise is passed on once.

    With `skip_unfit`, a model that refuses any fold is left out with a warning, unless all do.
    """
    run = _result_or_refusal if skip_unfit else run_fold
    jobs = {
        (name, number): partial(run, name, model_class, batch, fold)
        for number, fold in enumerate(folds)
        for name, model_class in models.items()
    }
    finished = run_all(jobs, n_jobs, scheduler, on_progress)
    results, refusals = {}, []
    for name in models:
        own = [finished[name, number] for number in range(len(folds))]
        if refused := [each for each in own if isinstance(each, InputError)]:
            refusals.append(refused[0])
        else:
            results[name] = [each for each in own if isinstance(each, FoldResult)]
    if refusals and not results:
        raise refusals[0]
    for refusal in refusals:
        warnings.warn(f"{refusal} The comparison goes on without it.", InputWarning, stacklevel=3)
    for name, of_model in results.items():
        raised = Counter(warning for result in of_model for warning in result.warnings)
        for (message, category), count in raised.items():
            where = f"{name}, in {count} of {len(folds)} folds"
            warnings.warn(f"{where}: {message}", category, stacklevel=3)
    return results
