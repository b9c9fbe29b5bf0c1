"""Exact inference over a trial's labels, the phases of its reading, and the reader's choice.

A trial is cut into stretches, and its phase z never goes back from one to the next. A sentence s
has one label y, however many stretches it is read in. The reader chooses one sentence k, or none:

    log p(y, z, k | gaze) = sum over s of [a(s, y_s) + sum over stretches g of b(s, g, z_g, y_s)]
                            + d(y_k) - log Z

This is no chain, since a return ties distant stretches. But the paths of phases are few, and given
a path and a choice the labels are independent. So all three are summed out exactly.
"""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import softmax

from relgaze.data.arrays import Floats, Ints

LARGEST_CHOICE = 15.0
"""The bound on |d|. Beyond it, taking one sentence's odds from the trial's sum loses digits."""

# A line search may try weights under which a label's probability underflows.
_LEAST_PROBABILITY = 1e-200


class Potentials(NamedTuple):
    """The terms a, b and d, or derivatives with respect to them.

    Attributes:
        labels: (classes, sentences).
        phases: (classes, sentences, stretches, phases).
        choice: (classes,).
    """

    labels: Floats
    phases: Floats
    choice: Floats


class TrialPosterior:
    """The posterior p(labels, phases, choice | gaze), for many trials at once.

    Args:
        trials: (sentences,). Each one's trial, numbered from 0.
    """

    def __init__(self, potentials: Potentials, trials: Ints) -> None:
        self._shape = n_classes, n_sentences, n_stretches, n_phases = potentials.phases.shape
        self._paths = _paths(n_stretches, n_phases)
        self._trials = trials
        self._members = csc_array((np.ones(n_sentences), trials, np.arange(n_sentences + 1)))

        # First as if nothing were chosen: p(label | path), (classes, sentences, paths).
        scores = potentials.phases.reshape(n_classes, n_sentences, -1) @ self._paths.T
        scores += potentials.labels[..., None]
        peaks = scores.max(axis=0)
        self._given_path = np.exp(scores - peaks)
        totals = self._given_path.sum(axis=0)
        self._given_path /= totals
        path_shares = softmax(self._members @ (peaks + np.log(totals)), axis=1)[trials]

        # The odds of choosing each sentence against choosing none, (sentences, paths).
        self._gains = np.exp(potentials.choice)
        self._odds = np.tensordot(self._gains, self._given_path, 1)
        self._all_odds = 1 + self._over_trial(self._odds)
        self._path_weights = path_shares / (path_shares * self._all_odds).sum(1, keepdims=True)

    def marginals(self) -> Floats:
        """Return p(label | gaze), with shape (sentences, classes)."""
        choices = self._all_odds - self._odds + self._gains[:, None, None]
        shares: Floats = (self._given_path * self._path_weights * choices).sum(axis=2).T
        return shares / shares.sum(axis=1, keepdims=True)

    def log_likelihood(self, labels: Ints) -> tuple[float, Potentials]:
        """Return the sum over sentences of log p(label | its trial's gaze), and its gradient."""
        own = labels, np.arange(len(labels))
        choices = self._all_odds - self._odds + self._gains[labels, None]
        per_choice = self._given_path[own] * self._path_weights
        likelihoods = np.maximum((per_choice * choices).sum(axis=1), _LEAST_PROBABILITY)
        per_choice /= likelihoods[:, None]

        # p(path | gaze), clamped to one sentence's label and free.
        clamped, free = per_choice * choices, self._path_weights * self._all_odds
        by_odds = self._over_trial(per_choice - self._path_weights) - per_choice
        by_total = self._over_trial(clamped - free) - clamped - by_odds * self._odds
        through_odds = self._given_path * by_odds * self._gains[:, None, None]
        by_score = self._given_path * by_total + through_odds
        by_score[own] += clamped

        chosen = np.bincount(labels, per_choice.sum(axis=1), len(self._gains)) * self._gains
        gradient = Potentials(
            labels=by_score.sum(axis=2),
            phases=(by_score @ self._paths).reshape(self._shape),
            choice=through_odds.sum(axis=(1, 2)) + chosen,
        )
        return float(np.log(likelihoods).sum()), gradient

    def _over_trial(self, values: Floats) -> Floats:
        """Replace each sentence's row by the sum of its trial's rows."""
        sums: Floats = self._members @ values
        return sums[self._trials]


@cache
def _paths(n_stretches: int, n_phases: int) -> Floats:
    """List the paths through the phases, any of which may be skipped.

    The shape is (paths, stretches * phases), with 1 where a path is in that phase.
    """
    paths = np.array(list(combinations_with_replacement(range(n_phases), n_stretches)))
    return np.eye(n_phases)[paths].reshape(len(paths), -1)
