"""Scoring the consensus of held-out items, against the number of their readers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.consensus import Readings
from relgaze.models.evaluation.answer_key import AnswerKey
from relgaze.models.evaluation.calibration import expected_calibration_error
from relgaze.models.evaluation.metrics import Pairs
from relgaze.models.evaluation.results import Consensus
from relgaze.models.evaluation.scoring import score_models
from relgaze.models.evaluation.splits import Fold

_READERS = (1, 2, 3, 5, 8, 12, 20, 50)
# How often an item's readers are drawn, for each of those numbers.
_DRAWS = 10
# Items that are judged whole give a fold so few pairs that an AUC of 1 can come by chance.
_FEWEST_PAIRS = 50


class PooledFold(NamedTuple):
    """A fold's test readings, and what pools any part of them into (sentences, classes)."""

    readings: Readings
    pool: Callable[[Readings], Floats]
    is_fitted: bool


def check_poolable(batch: SequenceBatch, folds: Sequence[Fold]) -> None:
    """Refuse folds in which no consensus can be scored."""
    items = pd.concat([batch.index["item"].iloc[fold.test].drop_duplicates() for fold in folds])
    if items.isna().all() or items.dropna().duplicated().any():
        raise InputError(
            "--consensus pools all the readers of an item, so each item must be known and held out "
            "whole, and these folds divide them. Use --split items on two or more items, with no "
            "--group that divides one, or leave out --consensus."
        )
    tested = batch.take(np.concatenate([fold.test for fold in folds]))
    if Readings.of(tested).sentences["label"].isna().all():
        raise InputError(
            "The readers' labels tie on every sentence, so --consensus has nothing to be scored "
            "against. Leave it out, or use 'relgaze predict --consensus'."
        )


def score_consensus(model: str, classes: list[str], folds: Sequence[PooledFold]) -> Consensus:
    """Score all readers pooled, and random subsets of them, always on the same sentences."""
    folds = [fold for fold in folds if len(fold.readings.sentences)]
    rng, everyone = np.random.default_rng(0), max(fold.readings.most_readers for fold in folds)
    whole = [fold.pool(fold.readings) for fold in folds]
    repeated, once = _key(folds, classes, _DRAWS), _key(folds, classes, 1)

    def drawn(most: int) -> list[Floats]:
        return [fold.pool(fold.readings.sample(most, rng)) for _ in range(_DRAWS) for fold in folds]

    cases = {most: (repeated, drawn(most)) for most in _READERS if most < everyone}
    by_readers = {
        most: score_models({model: key.outcomes(np.vstack(pooled))}, key.groups)[0][model]
        for most, (key, pooled) in (cases | {everyone: (once, whole)}).items()
    }
    pairs = once.outcomes(np.vstack(whole)).measures.get("auc")
    if isinstance(pairs, Pairs) and pairs.size < _FEWEST_PAIRS:
        for scores in by_readers.values():
            del scores["auc"]
    tables = [fold.readings.table(classes, each) for fold, each in zip(folds, whole, strict=True)]
    return Consensus(
        model=model,
        table=pd.concat(tables).sort_values("item", kind="stable", ignore_index=True),
        by_readers=by_readers,
        calibration_error=expected_calibration_error(
            once.labels, np.vstack(whole)[once.is_labelled]
        ),
        fitted=[fold.is_fitted for fold in folds],
    )


def _key(folds: Sequence[PooledFold], classes: list[str], n_draws: int) -> AnswerKey:
    """Return the key of the folds' sentences, draw after draw. An item is a screen in each draw."""
    tables = [
        fold.readings.sentences.assign(fold=at, draw=draw)
        for draw in range(n_draws)
        for at, fold in enumerate(folds)
    ]
    shown = pd.concat(tables, ignore_index=True)
    shown = shown.assign(
        trial=shown.groupby(["draw", "item"]).ngroup(),
        label=shown["label"].where(shown["label"].isin(classes)),
    )
    return AnswerKey.from_table(shown, classes, shown["fold"].to_numpy(), shown[["group"]])
