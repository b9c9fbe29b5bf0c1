"""Whether predicted probabilities come true as often as they say."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints

N_BINS = 10


def reliability_curves(
    classes: Sequence[str], labels: Ints, probabilities: Floats, n_bins: int = N_BINS
) -> pd.DataFrame:
    """Return a row for each class and each occupied bin of its predicted probability.

    The columns are `class`, the bin's edges `low` and `high`, its `sentences`, their mean
    `predicted` probability, and the `observed` share of them that bear the label.

    Args:
        labels: (sentences,), positions in `classes`.
        probabilities: (sentences, classes).
    """
    curves = {
        name: _binned(probabilities[:, at], labels == at, n_bins) for at, name in enumerate(classes)
    }
    return pd.concat(curves, names=["class"]).reset_index("class").reset_index(drop=True)


def expected_calibration_error(labels: Ints, probabilities: Floats, n_bins: int = N_BINS) -> float:
    """Return the mean gap between accuracy and the largest probability, over the latter's bins."""
    bins = _binned(probabilities.max(axis=1), probabilities.argmax(axis=1) == labels, n_bins)
    return float(np.average(abs(bins["observed"] - bins["predicted"]), weights=bins["sentences"]))


def _binned(predicted: Floats, came_true: Bools, n_bins: int) -> pd.DataFrame:
    """Put probabilities in bins of equal width.

    Each includes its upper edge, as in scikit-learn.
    """
    edges = np.arange(n_bins + 1) / n_bins
    bins = np.searchsorted(edges[1:-1], predicted)
    occupied, sizes = np.unique(bins, return_counts=True)
    return pd.DataFrame(
        {
            "low": edges[occupied],
            "high": edges[occupied + 1],
            "sentences": sizes,
            "predicted": np.bincount(bins, predicted)[occupied] / sizes,
            "observed": np.bincount(bins, came_true)[occupied] / sizes,
        }
    )
