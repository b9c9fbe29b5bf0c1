"""The joint and the discriminative posterior (thesis equations 4.40 and 4.41), as log densities.

The thesis leaves the prior open. Here it is Gaussian on every log. The logs of a sparse Dirichlet
have a long tail on one side and a wall on the other, which no one step size suits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from relgaze.data.arrays import Floats, Ints
from relgaze.models.density.topics.likelihood import TopicLikelihood
from relgaze.models.samplers.density import State, state_at

_CLASS_SCALE = 2.0
_CONCENTRATION_SCALE = 1.5
_CLIMBING_ITERATIONS = 300


class Parameters(NamedTuple):
    """The topic model's log π_c (classes,), α (classes, topics), and log β (topics, words)."""

    log_class_prior: Floats
    concentrations: Floats
    log_topics: Floats

    def class_probabilities(self, likelihood: TopicLikelihood) -> Floats:
        """Return p(class | words), with shape (documents, classes)."""
        log_likelihood = likelihood(self.log_topics, self.concentrations).log_likelihood
        return np.exp(_normalised(self.log_class_prior + log_likelihood))


@dataclass(frozen=True)
class PositionFormat:
    """A position holds the class logits, log(α × topics) and the word logits, each centred on 0."""

    n_classes: int
    n_topics: int
    n_words: int
    word_scale: float

    @property
    def widths(self) -> Floats:
        """Return the prior's standard deviations, with shape (dimensions,)."""
        sizes = self.n_classes, self.n_classes * self.n_topics, self.n_topics * self.n_words
        return np.repeat([_CLASS_SCALE, _CONCENTRATION_SCALE, self.word_scale], sizes)

    def parameters(self, position: Floats) -> Parameters:
        first, second = self.n_classes, self.n_classes * (1 + self.n_topics)
        return Parameters(
            _normalised(position[:first]),
            np.exp(position[first:second]).reshape(self.n_classes, -1) / self.n_topics,
            _normalised(position[second:].reshape(self.n_topics, -1)),
        )

    def start(self, class_counts: Floats, random: np.random.RandomState) -> Floats:
        """Start each topic near one class's (classes, words) counts, so every class has one."""
        owners = np.resize(random.permutation(self.n_classes), self.n_topics)
        logits = np.log1p(class_counts[owners])
        logits -= logits.mean(axis=1, keepdims=True)
        position = _joined(np.zeros(self.n_classes), np.eye(self.n_classes)[:, owners], logits)
        return position + 0.5 * random.standard_normal(len(position))


class TopicPosterior:
    """The log posterior of the topic model, given documents whose `labels` count from 0.

    It is p(θ) Π p(c, x | θ), or p(θ) Π p(c | x, θ) if `discriminative`.
    """

    def __init__(
        self,
        layout: PositionFormat,
        likelihood: TopicLikelihood,
        labels: Ints,
        discriminative: bool,
    ) -> None:
        self._layout, self._likelihood, self._discriminative = layout, likelihood, discriminative
        self._truth, self._widths = np.eye(layout.n_classes)[labels], layout.widths

    # A far step may overflow. The samplers take whatever is not finite as outside.
    @np.errstate(all="ignore")
    def __call__(self, position: Floats) -> tuple[float, Floats]:
        """Return the log density, up to a constant, and its gradient."""
        log_class_prior, concentrations, log_topics = self._layout.parameters(position)
        integral = self._likelihood(log_topics, concentrations)
        scores, weights = log_class_prior + integral.log_likelihood, self._truth
        if self._discriminative:
            scores = _normalised(scores)
            weights = weights - np.exp(scores)
        by_topics, by_concentrations = integral.pull_back(weights)
        gradient = _joined(
            _by_logits(weights.sum(axis=0), log_class_prior),
            by_concentrations,
            _by_logits(by_topics, log_topics),
        )
        standard = position / self._widths
        log_density = (self._truth * scores).sum() - standard @ standard / 2
        return float(log_density), gradient - standard / self._widths

    def mode(self, start: Floats) -> State:
        """Return the peak that L-BFGS climbs to from `start`."""

        def loss_and_gradient(position: Floats) -> tuple[float, Floats]:
            state = state_at(self, position)
            return -state.log_density, -state.gradient

        options = {"maxiter": _CLIMBING_ITERATIONS, "ftol": 1e-7}
        found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
        return state_at(self, found.x)


def _normalised(logits: Floats) -> Floats:
    """Take the log softmax of the last axis. scipy's checks cost more than small arrays do."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _by_logits(by_logs: Floats, logs: Floats) -> Floats:
    """Turn a gradient with respect to log probabilities into one for their logits."""
    return by_logs - np.exp(logs) * by_logs.sum(axis=-1, keepdims=True)


def _joined(*blocks: Floats) -> Floats:
    return np.concatenate([block.ravel() for block in blocks])
