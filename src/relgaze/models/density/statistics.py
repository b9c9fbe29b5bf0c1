"""The columns in which naive Bayes's log odds are linear."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from relgaze.data.arrays import Floats
from relgaze.models.density.input_checks import checked_rows
from relgaze.models.families import Term, choose_terms, family_of_each


class SufficientStatistics(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turns each feature into its family's sufficient statistics, which are 0 if it is missing.

    A Gaussian gives its standardised value and the square, and a Poisson its count. Both add a
    column that is 1 where there is no value. A categorical gives a column for each category.

    Args:
        families: as in `HMMClassifier`.

    Attributes:
        terms_: what each group of columns comes from, with its centre and scale or categories.

    Example:
        >>> from relgaze.models import SufficientStatistics
        >>> counts = pd.DataFrame({"visits": [1, 3, np.nan]})
        >>> SufficientStatistics("poisson").fit_transform(counts).tolist()
        [[1.0, 0.0], [3.0, 0.0], [0.0, 1.0]]
    """

    def __init__(self, families: str | Sequence[str] = "gaussian") -> None:
        self.families = families

    def fit(self, X: ArrayLike, y: object = None) -> "SufficientStatistics":
        """Find the centres, scales and categories of (rows, features) `X`."""
        values = checked_rows(self, X, self.families, reset=True)
        self.terms_ = choose_terms(values, family_of_each(self.families, values.shape[1]))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Turn (rows, features) into their sufficient statistics, (rows, statistics)."""
        check_is_fitted(self)
        values = checked_rows(self, X, self.families)
        columns: list[Floats] = [np.empty((0, len(values)))]
        for term in self.terms_:
            observed, statistics, _ = term.encode(values[:, term.feature])
            columns.append(statistics)
            if term.kind == "gaussian":
                columns.append(statistics**2)
            if term.kind != "categorical":
                columns.append(np.where(observed, 0.0, 1.0)[None])
        return np.vstack(columns).T

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Name each column of statistics, such as `z(log duration)^2` and `direction=3`."""
        features = super().get_feature_names_out(input_features)
        names = [name for term in self.terms_ for name in _names(term, features[term.feature])]
        return np.array(names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _names(term: Term, feature: str) -> list[str]:
    if term.kind == "poisson":
        return [feature, f"missing({feature})"]
    if term.kind == "gaussian":
        value = f"log {feature}" if term.log else feature
        return [f"z({value})", f"z({value})^2", f"missing({value})"]
    if term.sign:
        return [f"{feature}=0", f"{feature}>0"]
    return [f"{feature}={category:.0f}" for category in term.categories]
