"""Training and predicting fold by fold, in parallel."""

import signal
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import RelevanceModel
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.evaluation.splits import Fold

OnProgress = Callable[[int, int], None]
"""Called with the number of fits that are done, and the number in all."""


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one model made of one fold. `probabilities` is (test sequences, `classes`)."""

    classes: list[str]
    probabilities: Floats
    training_summary: dict[str, Any]
    warnings: list[tuple[str, type[Warning]]]


def run_fold(
    name: str, model_class: type[RelevanceModel], train: SequenceBatch, test: SequenceBatch
) -> FoldResult:
    """Fit a new model and predict. Arguments and result can be pickled, to run on any worker."""
    # On one thread, so that a result does not depend on how many folds run at once.
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always")
        try:
            model = model_class(random_state=0, n_threads=1).fit(train)
            probabilities = predict_blind(model, test)
        except InputError as error:
            raise InputError(f"Cannot evaluate the model {name!r}. {error}") from error
    raised = list(dict.fromkeys((str(warning.message), warning.category) for warning in caught))
    return FoldResult(model.classes_.tolist(), probabilities, model.training_summary(), raised)


def run_folds(
    batch: SequenceBatch,
    folds: Sequence[Fold],
    models: Mapping[str, type[RelevanceModel]],
    n_jobs: int | None,
    on_progress: OnProgress,
) -> dict[str, list[FoldResult]]:
    """Each model's result on each fold. A warning that folds raise is passed on once."""
    keys = [(name, fold) for fold in folds for name in models]
    jobs = (
        joblib.delayed(run_fold)(
            name, models[name], batch.take(fold.train), batch.take(fold.test).without_labels()
        )
        for name, fold in keys
    )
    n_workers = min(n_jobs or joblib.cpu_count(), len(keys))
    # Without max_nbytes, large batches would reach the models as read-only memory maps.
    parallel = joblib.Parallel(n_workers, return_as="generator", batch_size=1, max_nbytes=None)
    results: dict[str, list[FoldResult]] = {name: [] for name in models}
    on_progress(0, len(keys))
    with _ignoring_ctrl_c():
        running = parallel(jobs)
    try:
        with closing(running):
            for position, result in enumerate(running):
                results[keys[position][0]].append(result)
                on_progress(position + 1, len(keys))
    except BrokenExecutor as error:
        raise ChildProcessError(
            "A worker process died, most often for lack of memory. Try fewer --jobs"
        ) from error
    for name, of_model in results.items():
        raised = Counter(warning for result in of_model for warning in result.warnings)
        for (message, category), count in raised.items():
            where = f"{name}, in {count} of {len(folds)} folds"
            warnings.warn(f"{where}: {message}", category, stacklevel=3)
    return results


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers started within inherit this, and print no tracebacks: their parent ends them."""
    previous = signal.getsignal(signal.SIGINT)
    if previous is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
