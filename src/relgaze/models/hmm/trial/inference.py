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
        # Sentences come last in every array, since NumPy is slow to loop over a short last axis.
        n_trials = trials.max() + 1
        self._cells = trials + n_trials * np.arange(len(self._paths))[:, None]

        # First as if nothing were chosen: p(label | path), (classes, paths, sentences).
        scores = self._paths @ potentials.phases.reshape(n_classes, n_sentences, -1).swapaxes(1, 2)
        scores += potentials.labels[:, None]
        scores -= (peaks := scores.max(axis=0))
        self._given_path = np.exp(scores, out=scores)
        self._given_path /= (totals := self._given_path.sum(axis=0))
        of_paths = self._by_trial(peaks + np.log(totals))
        path_shares = np.exp(of_paths - of_paths.max(axis=0))

        # The odds of choosing each sentence against choosing none, (paths, sentences).
        self._gains = np.exp(potentials.choice)
        self._odds = np.einsum("c,cps->ps", self._gains, self._given_path)
        all_odds = 1 + self._by_trial(self._odds)
        path_shares /= (path_shares * all_odds).sum(axis=0)
        self._all_odds, self._path_weights = (
            all_odds.take(self._cells),
            path_shares.take(self._cells),
        )

    def marginals(self) -> Floats:
        """Return p(label | gaze), with shape (sentences, classes)."""
        choices = self._all_odds - self._odds + self._gains[:, None, None]
        shares: Floats = np.einsum("cps,ps,cps->sc", self._given_path, self._path_weights, choices)
        return shares / shares.sum(axis=1, keepdims=True)

    def log_likelihood(self, labels: Ints) -> tuple[float, Potentials]:
        """Return the sum over sentences of log p(label | its trial's gaze), and its gradient."""
        bears = np.eye(len(self._gains)).take(labels, axis=1)
        choices = self._all_odds - self._odds + self._gains[labels]
        per_choice = np.einsum("cps,cs->ps", self._given_path, bears) * self._path_weights
        likelihoods = np.maximum(np.einsum("ps,ps->s", per_choice, choices), _LEAST_PROBABILITY)
        per_choice /= likelihoods

        # p(path | gaze), clamped to one sentence's label and free.
        clamped, free = per_choice * choices, self._path_weights * self._all_odds
        by_odds = self._by_trial(per_choice - self._path_weights).take(self._cells) - per_choice
        by_total = self._by_trial(clamped - free).take(self._cells) - clamped - by_odds * self._odds
        by_score = by_odds * self._gains[:, None, None]
        by_score += by_total
        by_score *= self._given_path
        by_score += clamped * bears[:, None]

        through_odds = self._given_path.reshape(len(bears), -1) @ by_odds.ravel()
        gradient = Potentials(
            labels=by_score.sum(axis=1),
            phases=(by_score.swapaxes(1, 2) @ self._paths).reshape(self._shape),
            choice=(through_odds + bears @ per_choice.sum(axis=0)) * self._gains,
        )
        return float(np.log(likelihoods).sum()), gradient

    def _by_trial(self, values: Floats) -> Floats:
        """Sum (paths, sentences) into (paths, trials)."""
        sums = np.asarray(np.bincount(self._cells.ravel(), values.ravel()), np.float64)
        return sums.reshape(len(values), -1)


@cache
def _paths(n_stretches: int, n_phases: int) -> Floats:
    """List the paths through the phases, any of which may be skipped.

    The shape is (paths, stretches * phases), with 1 where a path is in that phase.
    """
    paths = np.array(list(combinations_with_replacement(range(n_phases), n_stretches)))
    return np.eye(n_phases)[paths].reshape(len(paths), -1)
