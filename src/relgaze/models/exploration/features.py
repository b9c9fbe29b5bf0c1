"""One row of features for each sequence, and a scale on which they can be compared."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, leaves_list, linkage
from scipy.spatial.distance import squareform

from relgaze.data.arrays import Floats
from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import unknown_choice
from relgaze.models.features.scaling import centres_and_scales
from relgaze.models.features.screens import screen_summaries
from relgaze.models.features.sentences import sentence_summaries

FEATURE_SETS = ("challenge", "summaries")
STRONG_CORRELATION = 0.7
FURTHEST_SD = 5.0

_HEAVY_SKEW, _HEAVY_KURTOSIS = 1.0, 3.0
_FEWEST_PAIRS = 3


def feature_table(batch: SequenceBatch, feature_set: str) -> pd.DataFrame:
    """Return the features to explore as a (sequences, features) table. NaN is missing."""
    if feature_set not in FEATURE_SETS:
        raise unknown_choice("set of features", feature_set, FEATURE_SETS)
    if feature_set == "summaries":
        return screen_summaries(batch) if batch.whole_trials else sentence_summaries(batch)
    return pd.DataFrame(batch.means(VISIT_FEATURE_NAMES), columns=VISIT_FEATURE_NAMES)


def unusable_features(table: pd.DataFrame) -> dict[str, str]:
    """Return the features that do not vary, each as "missing" or "constant"."""
    # Averaging leaves rounding errors in a constant.
    varies = table.max() - table.min() > 1e-9 * table.abs().max().clip(lower=1)
    return {
        name: "constant" if table[name].notna().any() else "missing"
        for name in table.columns[~varies]
    }


@dataclass(frozen=True, eq=False)
class Scaling:
    """Compresses heavy tails, then standardises. It reads no label.

    A heavy-tailed feature becomes asinh(x / knee): a logarithm above the knee, which unlike a
    logarithm takes the zeros of regression times and the negative values of pupil size.

    Attributes:
        knees: (features,). In the feature's unit, or NaN for one that is left as it is.
        centres, scales: (features,). The mean and standard deviation after compression.
    """

    knees: Floats
    centres: Floats
    scales: Floats

    @classmethod
    def fit(cls, rows: Floats) -> Scaling:
        """Learn the scale of (rows, features), in which NaN is missing."""
        knees = np.array([_knee(column[~np.isnan(column)]) for column in rows.T])
        return cls(knees, *centres_and_scales(pd.DataFrame(compress(rows, knees))))

    def transform(self, rows: Floats) -> Floats:
        """Standardise (rows, features) to within `FURTHEST_SD` of 0.

        A missing value takes the mean.
        """
        standard = (compress(rows, self.knees) - self.centres) / self.scales
        return np.nan_to_num(standard).clip(-FURTHEST_SD, FURTHEST_SD)


def compress(values: Floats | float, knees: Floats | float) -> Floats:
    """Return asinh(values / knees), but the values themselves where the knee is NaN."""
    return np.where(np.isnan(knees), values, np.arcsinh(values / knees))


def _knee(values: Floats) -> float:
    if len(np.unique(values)) < 4:
        return np.nan
    knee = float(np.median(np.abs(values[values != 0]))) / 3
    before = _heaviness(values)
    return knee if before > 1 and _heaviness(compress(values, knee)) < before else np.nan


def _heaviness(values: Floats) -> float:
    """Measure how heavy the tails are: above 1 if the skew or kurtosis is past its limit."""
    column = pd.Series(values / np.abs(values).max())
    return float(np.max(np.abs([column.skew() / _HEAVY_SKEW, column.kurt() / _HEAVY_KURTOSIS])))


def rank_correlations(table: pd.DataFrame) -> tuple[pd.DataFrame, list[list[str]]]:
    """Return Spearman's correlations with like features adjacent, and the correlated groups.

    Within a group, the size of the correlations averages `STRONG_CORRELATION` or more. Each feature
    is ranked once, among all its known values. A pair that is never known together has NaN.
    """
    correlations = table.rank().corr(min_periods=_FEWEST_PAIRS)
    if table.shape[1] < 2:
        return correlations, []
    distances = (1 - correlations.abs().fillna(0).to_numpy()).clip(0)
    tree = linkage(squareform(distances, checks=False), "average", optimal_ordering=True)
    numbers = fcluster(tree, 1 - STRONG_CORRELATION, "distance")
    groups = [list(table.columns[numbers == number]) for number in pd.unique(numbers)]
    order = leaves_list(tree)
    return correlations.iloc[order, order], [group for group in groups if len(group) > 1]


def class_separation(table: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """Return the share of the variance of each feature's ranks that lies between classes."""
    ranks = table[labels.notna()].rank()
    centred = ranks - ranks.mean()
    by_class = centred.groupby(labels.dropna())
    between = (by_class.mean() ** 2 * by_class.count()).sum()
    return (between / (centred**2).sum()).fillna(0)
