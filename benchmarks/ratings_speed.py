"""How a Gibbs sweep's time grows with the ratings, up to ten times the whole of MovieTweetings.

Each copy has users and items of its own, so that the count tables grow with it.

Run: python -m benchmarks.ratings_speed
"""

from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd

from benchmarks.harness import print_machine, print_table
from benchmarks.ratings_accuracy import movietweetings
from relgaze.data.ratings import read_ratings
from relgaze.models.retrieval.urp.prior import Hyperparameters
from relgaze.models.retrieval.urp.ratings import NumberedRatings
from relgaze.models.retrieval.urp.sampler import SWEEPS_BETWEEN_REFITS, Chain

COPIES = (1, 2, 5, 10)
SETTINGS = Hyperparameters(n_attitudes=16, user_strength=2, item_strength=32)


def copied(table: pd.DataFrame, n_copies: int) -> NumberedRatings:
    users, items, levels = (
        np.unique(table[name], return_inverse=True)[1] for name in ("user", "item", "rating")
    )
    n_users, n_items = users.max() + 1, items.max() + 1
    copy = np.arange(n_copies)[:, None]
    return NumberedRatings(
        (users + copy * n_users).ravel(),
        (items + copy * n_items).ravel(),
        np.tile(levels, n_copies),
        n_copies * n_users,
        n_copies * n_items,
        levels.max() + 1,
    )


def main() -> None:
    print_machine()
    table = read_ratings(movietweetings())
    chains = [Chain.start(copied(table, n_copies), SETTINGS, seed=0) for n_copies in COPIES]
    calls = [
        min(repeat(partial(chain.sweep, SWEEPS_BETWEEN_REFITS), timer=process_time, number=1))
        for chain in chains
    ]
    sweeps = np.array(calls) / SWEEPS_BETWEEN_REFITS
    sizes = np.array([len(chain.ratings) for chain in chains])
    print_table(
        f"One sweep with {SETTINGS.n_attitudes} attitudes, checks and counting included",
        ["Ratings", "CPU milliseconds", "Nanoseconds a rating", "Times the first"],
        (
            [
                f"{size:,}",
                f"{1e3 * took:.1f}",
                f"{1e9 * took / size:.0f}",
                f"{took / sweeps[0]:.1f}",
            ]
            for size, took in zip(sizes, sweeps, strict=True)
        ),
    )
    print(f"\nTime grows as ratings to the power {np.polyfit(*np.log([sizes, sweeps]), 1)[0]:.2f}.")


if __name__ == "__main__":
    main()
