"""Folds of whole trials, in which no model gains by remembering a text or a reader."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from relgaze.data.arrays import Ints
from relgaze.errors import InputWarning
from relgaze.models.evaluation.splits import Fold

_N_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Partition:
    """Folds that hold out "items", "participants" or "trials". `groups` numbers those, by trial."""

    held_out: str
    groups: Ints
    folds: list[Fold]


def partition(index: pd.DataFrame, conditions: Ints, seed: int) -> Partition:
    """Hold out items, or participants if each had a single condition, which would give it away.

    Every fold must train on every condition. If that fails, the other grouping is tried, and then
    single trials.
    """
    wanted = ["item", "participant"]
    if is_between_participants(index, conditions):
        wanted.reverse()
    for name in wanted:
        groups, known = pd.factorize(index[name], sort=True)
        if len(known) < 2:
            continue
        groups = pd.factorize(np.where(groups < 0, len(known) + np.arange(len(index)), groups))[0]
        folds = _folds(groups, conditions, seed)
        if all(set(conditions[fold.train]) == set(conditions) for fold in folds):
            found = Partition(f"{name}s", groups, folds)
            break
    else:
        groups = np.arange(len(index))
        found = Partition("trials", groups, _folds(groups, conditions, seed))
    if found.held_out != f"{wanted[0]}s":
        where = " in some condition" if conditions.any() else ""
        warnings.warn(
            f"There are too few known {wanted[0]}s{where} to hold them out, so the "
            f"folds hold out {found.held_out}. Held-out scores may be flattered.",
            InputWarning,
            stacklevel=2,
        )
    return found


def is_between_participants(index: pd.DataFrame, conditions: Ints) -> bool:
    """Tell whether there are several conditions, and no participant had more than one."""
    of_each = pd.Series(conditions).groupby(index["participant"].to_numpy(object)).nunique()
    return bool(conditions.any() and of_each.max() == 1)


def _folds(groups: Ints, conditions: Ints, seed: int) -> list[Fold]:
    # Groups are numbered at random, since the splitter's own shuffle spoils its balance.
    dealt = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    splitter = StratifiedGroupKFold(min(_N_FOLDS, groups.max() + 1))
    return [Fold(*fold) for fold in splitter.split(dealt, conditions, dealt) if len(fold[1])]
