"""Folds that hold out whole items (questions), whole participants, or both."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, unknown_choice

HELD_OUT = {"items": ("item",), "participants": ("participant",), "both": ("item", "participant")}
"""For each split, the index columns whose values never occur in both training and test."""

# Folds by remainder are kept while the largest holds at most this many times the smallest.
_MOST_UNEVEN = 2


@dataclass(frozen=True, eq=False)
class Fold:
    """One fold's training and test sequences, as positions for `SequenceBatch.take`.

    They ascend, which keeps trials in their recorded order: features use a reader's earlier trials.

    Attributes:
        train: labelled sequences.
        test: whole trials, with any unlabelled sequences that they have.
    """

    train: Ints
    test: Ints


def held_out_groups(batch: SequenceBatch, split: str, group: str | None = None) -> pd.DataFrame:
    """Return each sequence's values that a split holds out, in columns named as users know them.

    Where a split holds out items it holds out the batch's `groups`, which `group` names.
    """
    if split not in HELD_OUT:
        raise unknown_choice("split", split, HELD_OUT)
    are_items = batch.groups.fillna("").tolist() == batch.index["item"].fillna("").tolist()
    columns = {
        "item": (group or ("item" if are_items else "group"), batch.groups),
        "participant": ("participant", batch.index["participant"]),
    }
    return pd.DataFrame(dict(columns[name] for name in HELD_OUT[split]))


def make_folds(
    batch: SequenceBatch,
    split: str = "items",
    n_folds: int = 5,
    seed: int | None = None,
    group: str | None = None,
) -> list[Fold]:
    """Make folds in which each labelled sequence of a known group is tested exactly once.

    A trial whose item (or participant) is unknown could belong to any, so it is in no fold.
    With fewer groups than `n_folds`, each group is a fold. `both` crosses the two partitions, and
    trains on what shares neither an item nor a participant with the cell that it tests.

    Without a seed, groups named by whole numbers go to fold `number % n_folds`.
    `group` is as for `held_out_groups`.
    """
    groups = held_out_groups(batch, split, group)
    if n_folds < 2:
        raise InputError(f"Evaluation needs at least 2 folds, not {n_folds}.")
    known = groups.notna().all(axis=1).to_numpy()
    labelled = known & batch.index["label"].notna().to_numpy()
    for column in groups:
        if (count := groups[column][labelled].nunique()) < 2:
            unknown = np.unique(batch.trial_numbers[groups[column].isna().to_numpy()]).size
            why = f" (trials whose {column} is unknown: {unknown:,})" if unknown else ""
            raise InputError(
                f"The split {split!r} needs labelled trials of at least 2 known {column}s, and "
                f"these data have {count}{why}. Give more of the data, or choose another split."
            )
    numbers = [_fold_numbers(groups[column], labelled, n_folds, seed) for column in groups]
    folds = _cross(np.column_stack(numbers), labelled)
    if any(not len(fold.train) for fold in folds):
        raise InputError(
            f"The split {split!r} leaves a fold with nothing to train on: every other trial shares "
            "its items or its participants. Give more of the data, or choose another split."
        )
    return folds


def inner_folds(batch: SequenceBatch, n_folds: int = 3, seed: int = 0) -> list[Fold]:
    """Make folds of whole `groups` within a training batch, for tuning.

    There are none if it has only one group.

    A trial of an unknown group counts as a group of its own. That can flatter a setting, but no
    reported score rests on these folds. A fold's training part may lack a rare class.
    """
    items, names = pd.factorize(batch.groups, sort=True)
    groups = pd.Series(np.where(items < 0, len(names) + batch.trial_numbers, items))
    labelled = batch.index["label"].notna().to_numpy()
    if groups[labelled].nunique() < 2:
        return []
    return _cross(_fold_numbers(groups, labelled, n_folds, seed)[:, None], labelled)


def with_their_trials(batch: SequenceBatch, positions: Ints) -> Ints:
    """Return the positions, ascending, of all sequences in the trials that `positions` touch."""
    trials = batch.trial_numbers
    return np.flatnonzero(np.isin(trials, trials[positions]))


def training_batch(model: object, batch: SequenceBatch, labelled: Ints) -> SequenceBatch:
    """Return the `labelled` sequences, with the rest of their trials if the model takes those."""
    takes_unlabelled = getattr(model, "takes_unlabelled", False)
    return batch.take(with_their_trials(batch, labelled) if takes_unlabelled else labelled)


def _cross(numbers: Ints, labelled: Bools) -> list[Fold]:
    """Make a fold for each occupied cell of `numbers`: (sequences, partitions), -1 for none."""
    folds = []
    for cell in product(*(range(last + 1) for last in numbers.max(axis=0))):
        test = (numbers == cell).all(axis=1)
        train = (numbers != cell).all(axis=1) & labelled
        if (test & labelled).any():
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test)))
    return folds


def _fold_numbers(groups: pd.Series, labelled: Bools, n_folds: int, seed: int | None) -> Ints:
    """Return each sequence's fold, or -1 where its group is unknown or has no label.

    The shape is (sequences,).
    """
    numbers, names = pd.factorize(groups, sort=True)
    counts = np.bincount(numbers[labelled] + 1, minlength=len(names) + 1)[1:]
    sizes = pd.Series(counts[counts > 0], names[counts > 0])
    n_folds = min(n_folds, len(sizes))
    folds = _by_remainder(sizes, n_folds) if seed is None else None
    if folds is None:
        folds = _balanced(sizes.to_numpy(), n_folds, seed)
    # The last place serves the unknown group, whose number is -1.
    of_group = np.full(len(names) + 1, -1)
    of_group[np.flatnonzero(counts)] = folds
    return of_group[numbers]


def _by_remainder(sizes: pd.Series, n_folds: int) -> Ints | None:
    """Return each group's number modulo `n_folds`, if all are numbered and the folds are even."""
    if not all(str(name).isdecimal() for name in sizes.index):
        return None
    folds = np.array([int(name) % n_folds for name in sizes.index])
    totals = np.bincount(folds, sizes, minlength=n_folds)
    return folds if totals.max() <= _MOST_UNEVEN * totals.min() else None


def _balanced(sizes: Ints, n_folds: int, seed: int | None) -> Ints:
    """Deal each group to the smallest fold so far: the largest first, or in a seeded order."""
    if seed is None:
        order = np.argsort(-sizes, kind="stable")
    else:
        order = np.random.default_rng(seed).permutation(len(sizes))
    folds = np.empty(len(sizes), np.int64)
    totals = np.zeros(n_folds)
    for group in order:
        folds[group] = totals.argmin()
        totals[folds[group]] += sizes[group]
    return folds
