"""The weights that turn evidence into potentials, and their fit by conditional likelihood."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.models.hmm.trial.evidence import TrialEvidence
from relgaze.models.hmm.trial.inference import LARGEST_CHOICE, Potentials, TrialPosterior
from relgaze.models.quasi_newton import minimise

if TYPE_CHECKING:
    from relgaze.models.trainers.monitor import StopReason

# Precisions of the Gaussian prior. Where phases meet labels, few screens are soon memorised.
_LOOSE_PRECISION = 0.03
_PHASE_PRECISION_OVER_STRENGTH = 5.0
_FIRST_CHOICE = 3.0
# A first guess, for each sentence. The search corrects it within a few steps.
_CURVATURE_OF_CHOICE = 0.005
# In sentences times phases. A whole study's working arrays would outgrow the processor's cache.
_BLOCK = 3000


class TrialWeights(NamedTuple):
    """Weights, or anything else of which there is one for each weight.

    Attributes:
        classes, choice: (classes,).
        cues: (classes, cues).
        phases: (phase cues, phases). What tells the phase, whatever the label.
        phase_labels: (classes, phase cues, phases). What tells the label, in one phase.
    """

    classes: Floats
    choice: Floats
    cues: Floats
    phases: Floats
    phase_labels: Floats

    @classmethod
    def start(cls, evidence: TrialEvidence, counts: Ints, n_phases: int) -> TrialWeights:
        """Start at 0, but guess that readers choose the rarest class: no choice is a saddle."""
        n_classes, phases = len(counts), (evidence.stretches.shape[2], n_phases)
        choice = _FIRST_CHOICE * np.eye(n_classes)[counts.argmin()]
        cues = np.zeros((n_classes, evidence.sentences.shape[1]))
        return cls(-choice, choice, cues, np.zeros(phases), np.zeros((n_classes, *phases)))

    def in_phases(self, n_phases: int) -> TrialWeights:
        """Turn the weights of one phase into those of several that are all alike."""
        phases, phase_labels = (part.repeat(n_phases, axis=-1) for part in self[3:])
        return self._replace(phases=phases, phase_labels=phase_labels)

    def flat(self) -> Floats:
        return np.concatenate(self, axis=None)

    def like(self, flat: Floats) -> TrialWeights:
        """Split a vector from `flat` into weights with the shapes of these."""
        parts, first = [], 0
        for old in self:
            parts.append(flat[first : (first := first + old.size)].reshape(old.shape))
        return TrialWeights(*parts)

    def filled(self, *values: float) -> Floats:
        """Return a flat vector with one value for each attribute."""
        return np.repeat(values, [part.size for part in self])

    def posterior(self, evidence: TrialEvidence) -> TrialPosterior:
        n_sentences, n_stretches, n_cues = evidence.stretches.shape
        labels = self.classes[:, None] + self.cues @ evidence.sentences.T
        phases = evidence.stretches.reshape(-1, n_cues) @ (self.phases + self.phase_labels)
        phases = phases.reshape(len(labels), n_sentences, n_stretches, -1)
        return TrialPosterior(Potentials(labels, phases, self.choice), evidence.trials)

    def log_likelihood(self, evidence: TrialEvidence, labels: Ints) -> tuple[float, TrialWeights]:
        """Return the sum over sentences of log p(label | its trial's gaze), and its gradient."""
        value, by = self.posterior(evidence).log_likelihood(labels)
        stretches = evidence.stretches.reshape(-1, evidence.stretches.shape[2])
        by_phase = stretches.T @ by.phases.reshape(len(by.labels), len(stretches), -1)
        cues = by.labels @ evidence.sentences
        return value, TrialWeights(
            by.labels.sum(axis=1), by.choice, cues, by_phase.sum(0), by_phase
        )

    def curvature(self, evidence: TrialEvidence) -> Floats:
        """Guess the (weights, weights) Hessian of minus `log_likelihood`.

        It is that of a logistic regression with the same probabilities and equally likely phases.
        """
        shares, n_phases = self.posterior(evidence).marginals(), self.phases.shape[1]
        in_a_phase = evidence.stretches.sum(axis=1).repeat(n_phases, axis=1) / n_phases
        x = np.column_stack([np.ones(len(shares)), evidence.sentences, in_a_phase])
        at = self.like(np.arange(len(self.flat()), dtype=float))
        of_class = np.column_stack([at.classes, at.cues, at.phase_labels.reshape(len(at.cues), -1)])
        hessian = np.diag(self.filled(0, _CURVATURE_OF_CHOICE * len(x), 0, 0, 0))
        by_class = np.zeros(of_class.shape * 2)
        for pair in combinations(range(len(of_class)), 2):
            weighed = x * np.sqrt(shares[:, pair].prod(axis=1, keepdims=True))
            block = weighed.T @ weighed
            for one, other in pair, pair[::-1]:
                by_class[one, :, one] += block
                by_class[one, :, other] = -block
        order = of_class.ravel().astype(np.int64)
        hessian[np.ix_(order, order)] = by_class.reshape(len(order), -1)
        return hessian


class TrialFit(NamedTuple):
    """Fitted weights, and how the optimiser got there."""

    weights: TrialWeights
    iterations: int
    stop_reason: StopReason


def fit_weights(
    start: TrialWeights,
    evidence: TrialEvidence,
    labels: Ints,
    strength: float,
    tolerance: float = 1e-3,
) -> TrialFit:
    """Find the mode of the conditional posterior, to within `tolerance` of its log density.

    `strength` is a cue weight's prior precision.
    """
    loose, phase = _LOOSE_PRECISION, _PHASE_PRECISION_OVER_STRENGTH * strength
    precisions = start.filled(loose, loose, strength, strength, phase)
    limits = start.filled(np.inf, LARGEST_CHOICE, np.inf, np.inf, np.inf)
    positions = evidence.blocks(_BLOCK // start.phases.shape[1])
    blocks = [(evidence.take(which), labels[which]) for which in positions]

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights, loss, gradient = start.like(flat), precisions @ flat**2 / 2, precisions * flat
        for block in blocks:
            value, by_weight = weights.log_likelihood(*block)
            loss -= value
            gradient -= by_weight.flat()
        return float(loss), gradient

    hessian = np.diag(precisions) + sum(start.curvature(block) for block, _ in blocks)
    found = minimise(loss_and_gradient, start.flat(), hessian, (-limits, limits), tolerance)
    return TrialFit(start.like(found.point), found.iterations, found.stop_reason)
