"""Cross-validate models on the same folds, and gather all that a paper reports."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, InputWarning
from relgaze.jobs import OnProgress
from relgaze.models.base import RelevanceModel, class_counts
from relgaze.models.consensus import Pool, Readings
from relgaze.models.evaluation.answer_key import AnswerKey
from relgaze.models.evaluation.calibration import expected_calibration_error, reliability_curves
from relgaze.models.evaluation.cautions import cautions, overlap
from relgaze.models.evaluation.fold_jobs import FoldResult, run_folds
from relgaze.models.evaluation.metrics import SMALLEST_PROBABILITY, Outcomes
from relgaze.models.evaluation.pooling import PooledFold, check_poolable, score_consensus
from relgaze.models.evaluation.predictions import predictions_table
from relgaze.models.evaluation.results import Evaluation, ModelResult
from relgaze.models.evaluation.scoring import score_models
from relgaze.models.evaluation.splits import Fold, held_out_groups, make_folds, with_their_trials
from relgaze.models.evaluation.verdicts import verdict_on
from relgaze.models.named import DEFAULT_MODEL
from relgaze.models.quota import Quota, apply_quota, check_quota, estimate_rates

__all__ = ["Evaluation", "ModelResult", "cross_validate", "main_model"]


def cross_validate(
    batch: SequenceBatch,
    models: Mapping[str, type[RelevanceModel]],
    *,
    split: str = "items",
    n_folds: int = 5,
    seed: int | None = None,
    quota: Quota | None = None,
    skip_unfit: bool = False,
    baselines: Mapping[str, type[RelevanceModel]] | None = None,
    saved: Mapping[str, FoldResult] | None = None,
    group: str | None = None,
    unread: pd.DataFrame | None = None,
    consensus: bool = False,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Evaluation:
    """Train each model anew in each fold of `make_folds`, and score its held-out predictions.

    Whatever limits the meaning of the scores raises an `InputWarning`.

    Args:
        batch: the sequences, with their labels.
        models: each model's class, by the name that its results get.
        split: what is held out whole: `"items"`, `"participants"` or `"both"`.
        n_folds: the number of folds.
        seed: chooses the partition and nothing else.
        quota: is applied to each model's predictions, with rates from the training fold alone.
        skip_unfit: leave out a model that cannot be fitted, as long as another can be.
        baselines: further models, against which each of the others gets a verdict.
        saved: what models that were trained elsewhere made of the whole batch. Their
            probabilities are scored as they are, on the same sentences.
        group: the name of the batch's `groups`, if those are not its items.
        unread: like `batch.index`, the sentences that nobody looked at, for the ranking scores.
        consensus: also pool each item's readers, for the `main_model`.
        n_jobs, scheduler: processes (by default, one a core) or Dask's workers. They give the
            same result as one process.
        on_progress: is called with the work done so far, and its total.

    Example:
        >>> from relgaze.models.evaluation.cross_validation import cross_validate
        >>> from relgaze.models.named import model_class
        >>> from relgaze.workflows.sources import load_source
        >>> batch = load_source("my-study").batch
        >>> found = cross_validate(batch, {"lda": model_class("lda")}, n_folds=2, n_jobs=1)
        >>> found.n_folds, found.scores.index.tolist()
        (2, ['lda'])
    """
    baselines, saved = baselines or {}, saved or {}
    groups = held_out_groups(batch, split, group)
    folds = make_folds(batch, split, n_folds, seed, group)
    tested = np.concatenate([fold.test for fold in folds])
    order = np.argsort(tested)
    fold_numbers = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])[order]
    held_out = batch.take(tested[order])
    counts = class_counts(held_out)
    classes = list(counts)
    if len(classes) < 2:
        raise InputError(
            f"Every {batch.unit} that the split {split!r} can test has the label {classes[0]!r}. "
            "Evaluation needs at least two classes."
        )
    if consensus:
        check_poolable(batch, folds)
    under_quota = _quota_rule(batch, folds, classes, quota)
    for caution in cautions(batch.index, folds, groups, batch.unit):
        warnings.warn(caution, InputWarning, stacklevel=2)

    optional = [name for name in {**models, **baselines} if skip_unfit or name not in models]
    judged = [name for name in {**saved, **models} if name not in baselines]
    pooled = main_model(judged, saved) if consensus else None
    fitted, refusals = run_folds(
        batch,
        folds,
        {**models, **baselines},
        n_jobs,
        scheduler,
        on_progress,
        optional,
        pooled,
        unread,
    )
    results = {name: _by_fold(whole, folds) for name, whole in saved.items()} | fitted
    if not (judged := [name for name in judged if name in results]):
        raise refusals[0]
    for refusal in refusals:
        warnings.warn(f"{refusal} The comparison goes on without it.", InputWarning, stacklevel=2)

    probabilities = {}
    for name, of_model in results.items():
        blocks = [
            _over_all_classes(result.probabilities, result.classes, fold, classes)
            for result, fold in zip(of_model, folds, strict=True)
        ]
        probabilities[name] = np.concatenate(blocks if name in saved else under_quota(blocks))[
            order
        ]

    key = AnswerKey.of(held_out, classes, fold_numbers, groups.iloc[tested[order]], unread)
    outcomes = {name: key.outcomes(each) for name, each in probabilities.items()}
    _warn_of_impossible_labels(outcomes, batch.unit)
    against = [name for name in baselines if name in results]
    if against and all(getattr(baselines[name], "balances_classes", False) for name in against):
        outcomes = {name: each.with_balanced_loss() for name, each in outcomes.items()}
    scores, comparisons = score_models(outcomes, key.groups, against)

    def result_of(name: str) -> ModelResult:
        table = predictions_table(held_out.index, classes, probabilities[name])
        scored = probabilities[name][key.is_labelled]
        return ModelResult(
            scores=scores[name],
            confusion=outcomes[name].confusion().astype(np.int64).tolist(),
            calibration_error=expected_calibration_error(key.labels, scored),
            reliability=reliability_curves(classes, key.labels, scored),
            predictions=table.assign(fold=fold_numbers + 1),
            training=[result.training_summary for result in results[name]],
        )

    def pooled_fold(result: FoldResult, fold: Fold) -> PooledFold:
        pool = result.pool or Pool(result.classes)

        def pooled_probabilities(readings: Readings) -> Floats:
            own = pool.apply(readings, result.probabilities)
            return _over_all_classes(own, result.classes, fold, classes)

        readings = Readings.of(batch.take(fold.test), unread)
        return PooledFold(readings, pooled_probabilities, bool(pool.rounds))

    main = main_model(judged, saved)
    shared = {**batch.index[["item", "participant"]], **groups}
    return Evaluation(
        split=split,
        n_folds=len(folds),
        seed=seed,
        quota=None if quota is None else dict(quota),
        classes=counts,
        held_out={name: int(each.max()) + 1 for name, each in zip(groups, key.groups, strict=True)},
        overlap={name: overlap(each, batch.index["label"], folds) for name, each in shared.items()},
        models={name: result_of(name) for name in results},
        comparisons=comparisons,
        main=main,
        baselines=against,
        verdicts={name: verdict_on(name, against, comparisons) for name in judged if against},
        chance=key.chance(),
        saved=list(saved),
        consensus=score_consensus(main, classes, list(map(pooled_fold, results[main], folds)))
        if consensus
        else None,
    )


def main_model(names: Sequence[str], saved: Collection[str] = ()) -> str:
    """Return the model of most interest: a saved one, or else the default, or else the last."""
    return next((name for name in (*saved, DEFAULT_MODEL) if name in names), names[-1])


def _by_fold(whole: FoldResult, folds: Sequence[Fold]) -> list[FoldResult]:
    return [replace(whole, probabilities=whole.probabilities[fold.test]) for fold in folds]


def _quota_rule(
    batch: SequenceBatch, folds: Sequence[Fold], classes: list[str], quota: Quota | None
) -> Callable[[list[Floats]], list[Floats]]:
    """Return the function that applies the quota to each fold's probabilities.

    A quota that does not fit is refused now.
    """
    if quota is None:
        return list
    check_quota(batch.take(np.sort(np.concatenate([fold.test for fold in folds]))), quota)
    trained_on = (batch.take(with_their_trials(batch, fold.train)) for fold in folds)
    rates = [estimate_rates(training, classes, quota) for training in trained_on]
    trials = batch.trial_numbers
    return lambda blocks: [
        apply_quota(block, classes, trials[fold.test], quota, prior=prior, unread=unread)
        for block, fold, (prior, unread) in zip(blocks, folds, rates, strict=True)
    ]


def _over_all_classes(seen: Floats, known: list[str], fold: Fold, classes: list[str]) -> Floats:
    """Widen (rows, the classes `known` to a fold) to (rows, classes).

    A class that a fold never trained on gets what Laplace's rule gives an outcome not yet seen.
    """
    unseen = 1 / (len(fold.train) + len(classes))
    left_for_seen = 1 - unseen * (len(classes) - len(known))
    block = np.full((len(seen), len(classes)), unseen)
    columns = [classes.index(name) for name in known]
    block[:, columns] = left_for_seen * seen
    return block


def _warn_of_impossible_labels(outcomes: Mapping[str, Outcomes], unit: str) -> None:
    for name, of_model in outcomes.items():
        if count := np.sum(of_model.log_loss >= -np.log(SMALLEST_PROBABILITY)):
            warnings.warn(
                f"{name} gives the true class a probability under {SMALLEST_PROBABILITY:.1e} for "
                f"{count:,} of {len(of_model.labels):,} {unit}s. That is counted as "
                f"{SMALLEST_PROBABILITY:.1e}, so its perplexity is understated.",
                InputWarning,
                stacklevel=3,
            )
