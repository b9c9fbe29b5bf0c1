"""Choosing a model's setting on inner folds of its training batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.splits import Fold, inner_folds

Setting = TypeVar("Setting")


def folds_with_every_class(batch: SequenceBatch, seed: int) -> list[Fold]:
    """The `inner_folds` that train on all of the batch's classes. There may be none."""
    labels = batch.index["label"]
    folds = inner_folds(batch, seed=seed)
    return [fold for fold in folds if labels.iloc[fold.train].nunique() == labels.nunique()]


def held_out(
    folds: Sequence[Fold], labels: Ints, predict: Callable[[Fold], Iterable[Floats]]
) -> tuple[Floats, Ints]:
    """Predictions (settings, tested, classes) pooled over `folds`, and their labels (tested,).

    `predict` trains on a fold and yields (`fold.test`, classes) for each setting in turn, so that
    one fit can start from the last.
    """
    predictions = np.concatenate([list(predict(fold)) for fold in folds], axis=1)
    return predictions, np.concatenate([labels[fold.test] for fold in folds])


def least_log_loss(probabilities: Floats, labels: Ints) -> int:
    """The position of the best of (settings, rows, classes). The first wins a tie."""
    of_label = probabilities[:, np.arange(len(labels)), labels]
    return int(np.log(of_label.clip(np.finfo(float).eps)).sum(axis=1).argmax())


def choose_setting(
    settings: Sequence[Setting],
    folds: Sequence[Fold],
    labels: Ints,
    predict: Callable[[Fold], Iterable[Floats]],
) -> Setting:
    """The setting with the least held-out log loss, or without folds the middle one.

    `predict` yields probabilities, as for `held_out`.
    """
    if not folds:
        return settings[len(settings) // 2]
    return settings[least_log_loss(*held_out(folds, labels, predict))]
