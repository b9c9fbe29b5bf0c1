"""The features' importance and the maps' accuracy, on rows that no step of the fit has seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.jobs import OnProgress
from relgaze.models.evaluation.resampling import bootstrap_weights, percentile_interval
from relgaze.models.evaluation.splits import Fold, make_folds
from relgaze.models.exploration.features import Scaling
from relgaze.models.exploration.importance import loss_increases
from relgaze.models.exploration.learning_metric import LearningMetric
from relgaze.models.exploration.som import SelfOrganisingMap
from relgaze.models.summaries.boosting import boost

_ROUNDS, _DEPTH = 60, 3


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Each table has the columns `value, low, high`: a 95% interval from resampling the groups.

    Attributes:
        grouping: what a fold holds out: "item", or failing that "participant" or "trial".
        importance: by feature, in bits for each row.
        group_importance: the same for each group of correlated features, shuffled together.
        accuracy: of `majority`, `plain_map`, `learning_map` and `trees`. `map_gain` is the
            learning map's less the plain one's, and `trees_gain` the trees' less the majority's.
    """

    grouping: str
    n_groups: int
    n_folds: int
    n_rows: int
    importance: pd.DataFrame
    group_importance: pd.DataFrame
    accuracy: pd.DataFrame


def hold_out(
    batch: SequenceBatch,
    table: pd.DataFrame,
    labels: Ints,
    correlated: Sequence[Sequence[str]],
    seed: int = 0,
    on_progress: OnProgress = lambda done, total: None,
) -> HeldOutScores | None:
    """Cross-validate on a labelled batch, or return None unless two folds have two classes."""
    grouping, groups = choose_groups(batch)
    if groups.nunique() < 2:
        return None
    folds = make_folds(replace(batch, index=batch.index.assign(item=groups)), seed=seed)
    folds = [fold for fold in folds if len(np.unique(labels[fold.train])) > 1]
    if len(folds) < 2:
        return None
    names = list(table.columns)
    sets = [[names.index(name) for name in group] for group in [*zip(names), *correlated]]
    rows, results = table.to_numpy(float), []
    for done, fold in enumerate(folds):
        on_progress(done, len(folds))
        results.append(_test(fold, rows, labels, pd.factorize(groups)[0], sets, seed))
    increases, right = (pd.concat(part) for part in zip(*results, strict=True))
    right["map_gain"] = right["learning_map"] - right["plain_map"]
    right["trees_gain"] = right["trees"] - right["majority"]
    numbers = pd.factorize(groups.iloc[np.concatenate([fold.test for fold in folds])])[0]
    importance = _means(increases, numbers)
    return HeldOutScores(
        grouping,
        n_groups=int(numbers.max()) + 1,
        n_folds=len(folds),
        n_rows=len(numbers),
        importance=importance.iloc[: len(names)].set_axis(names),
        group_importance=importance.iloc[len(names) :].reset_index(drop=True),
        accuracy=_means(right, numbers),
    )


def choose_groups(batch: SequenceBatch) -> tuple[str, pd.Series]:
    """Return what can be held out, and each sequence's group, which may be unknown."""
    for name in ("item", "participant"):
        groups = batch.index[name]
        if groups.nunique() > 1 and groups.notna().mean() > 0.5:
            return name, groups
    return "trial", pd.Series(batch.trial_numbers)


def _test(
    fold: Fold, rows: Floats, labels: Ints, groups: Ints, sets: Sequence[Sequence[int]], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each set's rise in loss, and whether each model is right, for each test row."""
    scaling = Scaling.fit(rows[fold.train])
    train, test = scaling.transform(rows[fold.train]), scaling.transform(rows[fold.test])
    known, truth = labels[fold.train], labels[fold.test]
    trees = boost(train, known, _ROUNDS, seed, _DEPTH)
    predicted: dict[str, Any] = {"majority": np.full(len(test), np.bincount(known).argmax())}
    learnt = LearningMetric.fit(train, known, groups[fold.train], seed)
    for name, metric in ("plain_map", None), ("learning_map", learnt):
        som = SelfOrganisingMap.fit(train, metric)
        predicted[name] = som.unit_classes(train, known)[som.units(test)]
    predicted["trees"] = trees.predict(test)
    increases = loss_increases(trees, test, truth, sets, np.random.default_rng(seed))
    return pd.DataFrame(increases), pd.DataFrame(predicted).eq(truth, axis=0).astype(float)


def _means(table: pd.DataFrame, groups: Ints) -> pd.DataFrame:
    sums, sizes = table.groupby(groups).sum().to_numpy(), np.bincount(groups)
    draws = np.array(list(bootstrap_weights([np.arange(len(sizes))])))
    replicates = draws @ sums / (draws @ sizes)[:, None]
    low, high = zip(*map(percentile_interval, replicates.T), strict=True)
    return pd.DataFrame({"value": table.mean(), "low": low, "high": high})
