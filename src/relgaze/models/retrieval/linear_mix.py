"""The weighted average of predictions, with which the thesis compares its Dirichlet mixture."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import exprel, softmax

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError
from relgaze.models.retrieval.mixture import Mixture, presence

# Every weight stays positive, so that any source can stand in for the others.
_LOG_WEIGHT_BOUNDS = (-10.0, 10.0)


class LinearMix(Mixture):
    """Averages the sources that a row has, with weights fitted by conditional likelihood.

    Each source needs a column for each class, in the order of `classes_`.

    Attributes:
        weights_: Each source's weight. They sum to 1, and are rescaled where some are missing.
    """

    weights_: dict[str, float]

    def _fit(self, sources: dict[str, Floats], codes: Ints) -> None:
        for name, k in self.widths_.items():
            if k != len(self.classes_):
                raise InputError(
                    f"Source {name!r} has {k} columns, and the labels hold {len(self.classes_)} "
                    "classes. A linear mix needs a column for each class, and examples of each."
                )
        present = presence(sources)
        of_truth = np.column_stack([p[np.arange(len(codes)), codes] for p in sources.values()])
        rows = present.any(axis=1)
        present, of_truth = present[rows], np.nan_to_num(of_truth[rows])

        def objective(log_weights: Floats) -> tuple[float, Floats]:
            weights = np.exp(log_weights)
            mixed, total = of_truth @ weights, present @ weights
            gradient = weights * ((1 / total) @ present - (1 / mixed) @ of_truth)
            return float(np.log(total / mixed).sum()), gradient

        bounds = [_LOG_WEIGHT_BOUNDS] * len(sources)
        found = minimize(objective, np.zeros(len(sources)), jac=True, bounds=bounds)
        self.weights_ = dict(zip(sources, softmax(found.x).tolist(), strict=True))

    def _contributions(self, sources: dict[str, Floats]) -> dict[str, Floats]:
        """Share out the average's log ratio to the prior, since an average has no factors.

        Each source's share is in proportion to how far it moves the average from the prior.
        """
        weights = presence(sources) * [self.weights_[name] for name in sources]
        totals = weights.sum(axis=1, keepdims=True)
        shares = weights / np.where(totals > 0, totals, 1)
        ratios = np.stack(list(sources.values())) / np.exp(self.log_prior_)
        moves = shares.T[:, :, None] * np.nan_to_num(ratios - 1)
        # exprel(log(1 + x)) is x / log(1 + x), and 1 at 0.
        return dict(zip(sources, moves / exprel(np.log1p(moves.sum(axis=0))), strict=True))
