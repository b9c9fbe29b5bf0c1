"""Principal components and discriminant directions, by scikit-learn."""

from dataclasses import dataclass

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from relgaze.data.arrays import Floats, Ints

# Keeps duplicated features, and more features than rows, from making the scatter singular.
_RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Projection:
    """Standardised rows on their first two axes, or on the only one.

    Attributes:
        scores: (rows, axes).
        weights: (features, axes). Each axis as a unit vector.
        loadings: (features, axes). Each feature's correlation with each axis.
        shares: (all axes,). Of the variance; for discriminants, of that between classes.
    """

    scores: Floats
    weights: Floats
    loadings: Floats
    shares: Floats


def principal_components(x: Floats) -> Projection:
    """Return the directions in which (rows, features) vary most."""
    pca = PCA(svd_solver="full").fit(x)
    return _project(x, pca.components_.T, pca.explained_variance_ratio_)


def discriminant_directions(x: Floats, labels: Ints) -> Projection:
    """Return the directions in which the classes lie furthest apart, for the spread within them."""
    lda = LinearDiscriminantAnalysis(solver="eigen", covariance_estimator=_Ridged()).fit(x, labels)
    return _project(x, lda.scalings_, lda.explained_variance_ratio_)


class _Ridged(EmpiricalCovariance):
    """The same ridge is added to the total and the within-class scatter, so that it cancels in
    their difference. scikit-learn's `shrinkage` would leak into the between-class scatter."""

    def fit(self, x: Floats, y: None = None) -> "_Ridged":
        self.covariance_ = np.cov(x.T, bias=True) + _RIDGE * np.eye(x.shape[1])
        return self


def _project(x: Floats, directions: Floats, shares: Floats) -> Projection:
    shares = np.nan_to_num(shares)
    directions = directions[:, : np.clip(np.sum(shares > 1e-9), 1, 2)]
    centred = x - x.mean(axis=0)
    scores = centred @ directions
    sizes = np.outer(np.linalg.norm(centred, axis=0), np.linalg.norm(scores, axis=0))
    loadings = centred.T @ scores / sizes.clip(1e-12)
    # An axis has no sign of its own. Let it rise with the feature that follows it best.
    signs = np.where(loadings.max(axis=0) >= -loadings.min(axis=0), 1, -1)
    weights = directions / np.linalg.norm(directions, axis=0)
    return Projection(scores * signs, weights * signs, loadings * signs, shares)
