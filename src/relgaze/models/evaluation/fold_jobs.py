"""Training and predicting fold by fold, in parallel."""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import pandas as pd
from threadpoolctl import ThreadpoolController

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.jobs import OnProgress, run_all
from relgaze.models.base import RelevanceModel
from relgaze.models.consensus import Pool, fit_pool
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.evaluation.splits import Fold, training_batch


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one model made of one fold. `probabilities` are (test sequences, `classes`).

    The `pool` of its readers, if one was asked for, has seen only the training part.
    """

    classes: list[str]
    probabilities: Floats
    training_summary: dict[str, Any]
    warnings: list[tuple[str, type[Warning]]]
    pool: Pool | None = None


def run_fold(
    name: str,
    model_class: type[RelevanceModel],
    batch: SequenceBatch,
    fold: Fold,
    pooled: bool = False,
    unread: pd.DataFrame | None = None,
) -> FoldResult:
    """Fit a new model and predict. Arguments and result can be pickled, to run on any worker."""
    train = training_batch(model_class, batch, fold.train)
    # On one thread, so that a result does not depend on how many folds run at once.
    pools = _thread_pools(len(sys.modules))
    with warnings.catch_warnings(record=True) as caught, pools.limit(limits=1):
        warnings.simplefilter("always")
        try:
            model = model_class(random_state=0, n_threads=1).fit(train)
            probabilities = predict_blind(model, batch.take(fold.test))
            pool = fit_pool(model, model_class, train, unread) if pooled else None
        except InputError as error:
            raise InputError(f"Cannot evaluate the model {name!r}. {error}") from error
    raised = list(dict.fromkeys((str(warning.message), warning.category) for warning in caught))
    return FoldResult(
        model.classes_.tolist(), probabilities, model.training_summary(), raised, pool
    )


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Find the libraries that have threads. That is slow, and only an import can add one."""
    return ThreadpoolController()


def _result_or_refusal(job: Callable[[], FoldResult]) -> FoldResult | InputError:
    try:
        return job()
    except InputError as refusal:
        return refusal


def run_folds(
    batch: SequenceBatch,
    folds: Sequence[Fold],
    models: Mapping[str, type[RelevanceModel]],
    n_jobs: int | None,
    scheduler: str | None,
    on_progress: OnProgress,
    optional: Collection[str] = (),
    pooled: str | None = None,
    unread: pd.DataFrame | None = None,
) -> tuple[dict[str, list[FoldResult]], list[InputError]]:
    """Return each model's result on each fold. A warning that folds raise is passed on once.

    An `optional` model that refuses any fold is left out, and its refusal is returned. The model
    named by `pooled` also gets a pool, for which `unread` is as in `Readings.of`.
    """

    def job(name: str, fold: Fold) -> Callable[[], FoldResult | InputError]:
        pooling = (True, unread) if name == pooled else ()
        run = partial(run_fold, name, models[name], batch, fold, *pooling)
        return partial(_result_or_refusal, run) if name in optional else run

    jobs = {(name, at): job(name, fold) for at, fold in enumerate(folds) for name in models}
    finished = run_all(jobs, n_jobs, scheduler, on_progress)
    results, refusals = {}, []
    for name in models:
        own = [finished[name, number] for number in range(len(folds))]
        if refused := [each for each in own if isinstance(each, InputError)]:
            refusals.append(refused[0])
        else:
            results[name] = [each for each in own if isinstance(each, FoldResult)]
    for name, of_model in results.items():
        raised = Counter(warning for result in of_model for warning in result.warnings)
        for (message, category), count in raised.items():
            where = f"{name}, in {count} of {len(folds)} folds"
            warnings.warn(f"{where}: {message}", category, stacklevel=3)
    return results, refusals
