"""Arithmetic on groups of array elements. Groups are numbered from 0, and -1 is no group."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from relgaze.data.arrays import Bools, Floats, Ints


def changes(keys: Ints) -> Bools:
    """Where a stretch of equal keys begins."""
    begins = np.ones(len(keys), dtype=bool)
    begins[1:] = keys[1:] != keys[:-1]
    return begins


def previous(values: ArrayLike, begins: Bools) -> Floats:
    """The element before each, and NaN where a stretch begins."""
    return np.where(begins, np.nan, np.roll(values, 1))


def following(values: ArrayLike, begins: Bools) -> Floats:
    """The element after each, and NaN where a stretch ends."""
    return np.where(np.roll(begins, -1), np.nan, np.roll(values, -1))


def look_up(values: ArrayLike, groups: Ints, default: float = np.nan) -> NDArray[Any]:
    """Give each element the value of its group, or `default` if it has none."""
    return np.append(values, default)[groups]


def running_count(flags: Bools, groups: Ints) -> Ints:
    """How many flags were set so far in each element's group, its own included."""
    order = np.argsort(groups, kind="stable")
    so_far = np.cumsum(flags[order], dtype=np.int64)
    before = np.maximum.accumulate(np.where(changes(groups[order]), so_far - flags[order], 0))
    counts = np.empty_like(so_far)
    counts[order] = so_far - before
    return counts


def running_max(values: Ints, groups: Ints) -> Ints:
    return pd.Series(values).groupby(groups, sort=False).cummax().to_numpy(np.int64)


def pair_codes(major: Ints, minor: Floats) -> Ints:
    """A group for each pair, in order of appearance, and none where `minor` is NaN."""
    minors, known = pd.factorize(minor)
    pairs = np.where(minors < 0, np.nan, major * len(known) + minors)
    return pd.factorize(pairs)[0].astype(np.int64)


def times_covered(starts: Ints, stops: Ints, size: int) -> Ints:
    """How many of the half-open spans hold each of `size` places."""
    edges = np.bincount(starts, minlength=size + 1) - np.bincount(stops, minlength=size + 1)
    return np.cumsum(edges)[:size]


class Groups:
    """Summaries with one value for each of `size` groups."""

    def __init__(self, groups: Ints, size: int | None = None) -> None:
        self.groups = groups
        self.size = int(groups.max(initial=-1)) + 1 if size is None else size

    def where(self, chosen: Bools) -> "Groups":
        """The same groups with the chosen elements only."""
        return Groups(np.where(chosen, self.groups, -1), self.size)

    def count(self) -> Ints:
        return np.bincount(self.groups + 1, minlength=self.size + 1)[1:].astype(np.int64)

    def any(self) -> Bools:
        return self.count() > 0

    def sum(self, values: Floats, empty: float = np.nan) -> Floats:
        sums = np.bincount(self.groups + 1, values, minlength=self.size + 1)[1:]
        return np.where(self.any(), sums, empty)

    def min(self, values: ArrayLike) -> Floats:
        """Missing values are passed over."""
        least = np.full(self.size + 1, np.nan)
        np.fmin.at(least, self.groups, np.asarray(values, dtype=np.float64))
        return least[:-1]

    def max(self, values: ArrayLike) -> Floats:
        return -self.min(-np.asarray(values, dtype=np.float64))

    def median(self, values: Floats) -> Floats:
        """Missing values are passed over."""
        known = self.where(~np.isnan(values))
        ranked = np.asarray(values, np.float64)[np.lexsort((values, known.groups))]
        counts = known.count()
        starts = np.count_nonzero(known.groups < 0) + np.cumsum(counts) - counts
        middles = np.where(counts > 0, [starts + (counts - 1) // 2, starts + counts // 2], -1)
        return look_up(ranked, middles).mean(axis=0)

    def first_index(self) -> Ints:
        """Where each group's first element is, or -1."""
        first = self.min(np.arange(len(self.groups)))
        return np.nan_to_num(first, nan=-1).astype(np.int64)

    def first(self, values: ArrayLike) -> Floats:
        return look_up(values, self.first_index())
