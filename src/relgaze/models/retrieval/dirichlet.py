"""The discriminative Dirichlet mixture of the thesis's section 5.4.

    p(class | sources) ∝ p(class) ∏ Dirichlet(source's probabilities | alpha[source][class])

Conditional training makes sources that agree share their weight, and fixes only the sum of their
intercepts. Striking a factor from that product would leave the rest miscalibrated. So each set of
sources that is met gets its own Dirichlets, which estimate p(class | those sources) directly.
"""

import warnings

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, gammaln, log_softmax, logsumexp

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError, InputWarning, unknown_choice
from relgaze.models.retrieval.mixture import Mixture, presence

# Keeps the line search where gammaln's differences are still accurate.
_LOG_ALPHA_BOUNDS = (-16.0, 16.0)
_FEWEST_OF_A_CLASS = 10


class DirichletMixture(Mixture):
    """Combines several sources' probabilities, modelling each by a Dirichlet for each class.

    A source may have any number of columns. If it has one for each class, they are taken to be in
    the order of `classes_`, and the source is believed as it stands until the data say otherwise.

    Args:
        penalty: The precision of the normal prior on the log of each Dirichlet parameter.

    Example:
        >>> from relgaze.models.retrieval.dirichlet import DirichletMixture
        >>> gaze = np.repeat([[0.8, 0.2], [0.4, 0.6], [0.6, 0.4], [0.2, 0.8]], 10, axis=0)
        >>> mixture = DirichletMixture().fit({"gaze": gaze}, [0] * 20 + [1] * 20)
        >>> mixture.predict_proba({"gaze": [[0.2, 0.8]]}).round(1).tolist()
        [[0.2, 0.8]]
    """

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def alphas(self, *names: str) -> dict[str, Floats]:
        """Return the Dirichlets, (classes, k), for rows that have just the sources `names`.

        They are fitted on first use, since there are 2^sources such sets.
        """
        key = frozenset(names)
        if not key or not key <= self.widths_.keys():
            raise unknown_choice("source", min(key - self.widths_.keys(), default=""), self.widths_)
        if key not in self._alphas:
            self._alphas[key] = self._fit_together(sorted(key))
        return self._alphas[key]

    def _fit(self, sources: dict[str, Floats], codes: Ints) -> None:
        if not 0 <= self.penalty < np.inf:
            raise InputError(f"The penalty is {self.penalty}. Give a number from 0 up.")
        if (fewest := np.bincount(codes).min()) < _FEWEST_OF_A_CLASS:
            warnings.warn(
                f"The sources are weighed on only {fewest} of the rarest class's examples, so the "
                f"probabilities may be too sure. Give {_FEWEST_OF_A_CLASS} or more of each class.",
                InputWarning,
                stacklevel=3,
            )
        self._sources, self._codes = sources, codes
        self._alphas: dict[frozenset[str], dict[str, Floats]] = {}

    def _contributions(self, sources: dict[str, Floats]) -> dict[str, Floats]:
        present = presence(sources)
        shape = len(present), len(self.classes_)
        evidence: dict[str, Floats] = {name: np.zeros(shape) for name in sources}
        for pattern in np.unique(present[present.any(axis=1)], axis=0):
            rows = (present == pattern).all(axis=1)
            names = [name for name, there in zip(sources, pattern, strict=True) if there]
            for name, alpha in self.alphas(*names).items():
                density = log_density(np.log(sources[name][rows]), alpha)
                # Against the density over all classes, so that 0 means "as likely as before".
                overall = logsumexp(density + self.log_prior_, axis=1, keepdims=True)
                evidence[name][rows] = density - overall
        return evidence

    def _fit_together(self, names: list[str]) -> dict[str, Floats]:
        """Fit on the rows that have all of `names`, whatever else those rows have."""
        # Sources that are seldom seen together thus count as independent, given the class.
        centres = [
            self.alphas(name)[name] if len(names) > 1 else self._at_its_word(name) for name in names
        ]
        rows = presence({name: self._sources[name] for name in names}).all(axis=1)
        logs = [np.log(self._sources[name][rows]) for name in names]
        centre = np.log(np.hstack(centres)).ravel()

        def objective(log_alpha: Floats) -> tuple[float, Floats]:
            loss, gradient = conditional_loss(log_alpha, logs, self._codes[rows], self.log_prior_)
            away = log_alpha - centre
            return loss + self.penalty * float(away @ away) / 2, gradient + self.penalty * away

        found = minimize(
            objective,
            centre,
            jac=True,
            method="L-BFGS-B",
            bounds=[_LOG_ALPHA_BOUNDS] * len(centre),
            options={"maxiter": 2000, "maxcor": 30, "ftol": 1e-12},
        )
        return dict(zip(names, _unpack(found.x, logs), strict=True))

    def _at_its_word(self, name: str) -> Floats:
        """Return Dirichlets under which a calibrated source's prediction passes through unchanged.

        Adding 1 to parameter c multiplies a Dirichlet's density by p[c] / mean[c].
        """
        n_classes, k = len(self.classes_), self.widths_[name]
        if k != n_classes:
            return np.ones((n_classes, k))
        return np.asarray(k * np.exp(self.log_prior_) + np.eye(k))


def log_density(logs: Floats, alpha: Floats) -> Floats:
    """Return the (rows, classes) Dirichlet log densities of (rows, k) log probabilities.

    The parameters are (classes, k).
    """
    log_beta = gammaln(alpha).sum(axis=1) - gammaln(alpha.sum(axis=1))
    return np.asarray(logs @ (alpha - 1).T - log_beta)


def conditional_loss(
    log_alpha: Floats, logs: list[Floats], codes: Ints, log_prior: Floats
) -> tuple[float, Floats]:
    """Return minus the conditional log likelihood of the classes `codes`, and its gradient.

    Args:
        log_alpha: The sources' log parameters, (classes, k) each, side by side and flattened.
        logs: Each source's log probabilities, (rows, k).
        codes: (rows,). Positions among the classes.
        log_prior: (classes,).
    """
    pairs = list(zip(logs, _unpack(log_alpha, logs), strict=True))
    log_posterior = log_softmax(log_prior + sum(log_density(*pair) for pair in pairs), axis=1)
    truth = np.arange(len(codes)), codes
    residuals = np.exp(log_posterior)
    residuals[truth] -= 1
    totals = residuals.sum(axis=0)[:, None]
    gradients = []
    for source, alpha in pairs:
        expected_logs = digamma(alpha) - digamma(alpha.sum(axis=1, keepdims=True))
        gradients.append(alpha * (residuals.T @ source - totals * expected_logs))
    return -float(log_posterior[truth].sum()), np.hstack(gradients).ravel()


def _unpack(log_alpha: Floats, logs: list[Floats]) -> list[Floats]:
    ends = np.cumsum([source.shape[1] for source in logs])
    return np.hsplit(np.exp(log_alpha).reshape(-1, ends[-1]), ends[:-1])
