"""How much worse boosted trees predict held-out rows once some features are shuffled.

scikit-learn's `permutation_importance` neither shuffles features together nor keeps each row's
loss, which an interval over items needs.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from relgaze.data.arrays import Floats, Ints

# Shuffles are repeated until about this many rows have been predicted.
_SHUFFLED_ROWS, _MOST_SHUFFLES = 1500, 20
_LEAST_PROBABILITY = 1e-6


def loss_increases(
    trees: HistGradientBoostingClassifier,
    x: Floats,
    labels: Ints,
    column_sets: Sequence[Sequence[int]],
    rng: np.random.Generator,
) -> Floats:
    """Return the rise in log loss, in bits, when a set's columns come from another row.

    The shape is (rows, sets).
    """
    n_shuffles = int(np.clip(round(_SHUFFLED_ROWS / len(x)), 1, _MOST_SHUFFLES))
    is_true = np.tile(labels[:, None] == trees.classes_, (n_shuffles, 1))
    repeated = np.tile(x, (n_shuffles, 1))
    donors = x[np.concatenate([rng.permutation(len(x)) for _ in range(n_shuffles)])]

    def loss(columns: Sequence[int]) -> Floats:
        shuffled = repeated.copy()
        shuffled[:, columns] = donors[:, columns]
        p = (trees.predict_proba(shuffled) * is_true).sum(axis=1).clip(_LEAST_PROBABILITY)
        return np.asarray(-np.log2(p).reshape(n_shuffles, -1).mean(axis=0))

    return np.column_stack([loss(columns) for columns in column_sets]) - loss([])[:, None]
