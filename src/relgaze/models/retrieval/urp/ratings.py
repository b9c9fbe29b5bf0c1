"""Ratings as the sampler takes them, and holding some of them out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from relgaze.data.arrays import Ints

N_FOLDS = 5


@dataclass(frozen=True, eq=False)
class NumberedRatings:
    """Ratings as three (ratings,) arrays, in which users, items and levels count from 0."""

    users: Ints
    items: Ints
    levels: Ints
    n_users: int
    n_items: int
    n_levels: int

    def __len__(self) -> int:
        return len(self.levels)

    def take(self, rows: Ints) -> "NumberedRatings":
        """Return the ratings of these rows, numbered as before."""
        return replace(
            self, users=self.users[rows], items=self.items[rows], levels=self.levels[rows]
        )


def random_folds(n_rows: int, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """Return the rows kept and the rows held out, both in order, for each fifth in turn."""
    # RandomState's stream is frozen. Generator's may change with NumPy's version.
    fold_of = np.random.RandomState(seed).permutation(n_rows) % N_FOLDS
    for fold in range(min(N_FOLDS, n_rows)):
        yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
