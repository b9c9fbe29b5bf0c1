"""Choosing a model's setting on inner folds of its training batch."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import RelevanceModel
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.evaluation.splits import Fold, inner_folds, training_batch

Setting = TypeVar("Setting")

# In held-out log likelihood: far more than a rough fit's error.
_CLEAR_FALL = 1.0


def folds_with_every_class(batch: SequenceBatch, seed: int) -> list[Fold]:
    """Return the `inner_folds` that train on all of the batch's classes. There may be none."""
    labels = batch.index["label"]
    folds = inner_folds(batch, seed=seed)
    return [fold for fold in folds if labels.iloc[fold.train].nunique() == labels.nunique()]


def held_out(
    folds: Sequence[Fold], labels: Ints, predict: Callable[[Fold], Iterable[Floats]]
) -> tuple[Floats, Ints]:
    """Return predictions (settings, tested, classes) pooled over `folds`, and labels (tested,).

    `predict` trains on a fold and yields (`fold.test`, classes) for each setting in turn, so that
    one fit can start from the last.
    """
    predictions = np.concatenate([list(predict(fold)) for fold in folds], axis=1)
    return predictions, np.concatenate([labels[fold.test] for fold in folds])


def least_log_loss(probabilities: Floats, labels: Ints) -> int:
    """Return the position of the best of (settings, rows, classes). The first wins a tie."""
    return int(log_likelihood(probabilities, labels).argmax())


def log_likelihood(probabilities: Floats, labels: Ints) -> Floats:
    """Sum over rows the log of the label's probability, in (..., rows, classes)."""
    of_label = probabilities[..., np.arange(len(labels)), labels]
    return np.log(of_label.clip(np.finfo(float).eps)).sum(axis=-1)


def best_prior(of_folds: Iterable[Iterable[float]]) -> int:
    """Return the position of the prior with the greatest held-out log likelihood over all folds.

    Each fold yields one for each prior, from the strongest. Once their sum has clearly fallen, no
    more are asked for: a weaker prior would overfit further, and is the slowest to fit.
    """
    totals: list[float] = []
    for each in zip(*of_folds, strict=True):
        totals.append(sum(each))
        if totals[-1] < max(totals) - _CLEAR_FALL:
            break
    return int(np.argmax(totals))


def choose_prior(
    priors: Sequence[float],
    folds: Sequence[Fold],
    labels: Ints,
    predict: Callable[[Fold], Iterable[Floats]],
) -> float:
    """Choose as `choose_setting` does, among priors from the strongest. See `best_prior`."""

    def scores(fold: Fold) -> Iterable[float]:
        return (float(log_likelihood(each, labels[fold.test])) for each in predict(fold))

    return priors[best_prior(map(scores, folds)) if folds else len(priors) // 2]


def choose_setting(
    settings: Sequence[Setting],
    folds: Sequence[Fold],
    labels: Ints,
    predict: Callable[[Fold], Iterable[Floats]],
) -> Setting:
    """Return the setting with the least held-out log loss, or without folds the middle one.

    `predict` yields probabilities, as for `held_out`.
    """
    if not folds:
        return settings[len(settings) // 2]
    return settings[least_log_loss(*held_out(folds, labels, predict))]


def own_held_out(model: RelevanceModel, kind: type[RelevanceModel], batch: SequenceBatch) -> Floats:
    """Return out-of-fold (sequences, classes) for the batch that a model was fitted to.

    They are the model's `held_out_` if it keeps them, and else those of new models of its `kind` on
    inner folds. A row is NaN where there is none. A model that samples its posterior is too slow
    to fit again.
    """
    kept = getattr(model, "held_out_", None)
    probabilities = np.full((len(batch), len(model.classes_)), np.nan)
    if kept is not None:
        return kept
    if hasattr(model, "predict_intervals"):
        return probabilities
    for fold in folds_with_every_class(batch, seed=0):
        # A part may be too small for a model that the whole suits, and its warnings are no news.
        with suppress(InputError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            inner = kind().fit(training_batch(kind, batch, fold.train))
            probabilities[fold.test] = predict_blind(inner, batch.take(fold.test))
    return probabilities
