"""The weights that turn evidence into potentials, and their fit by conditional likelihood."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from relgaze.data.arrays import Floats, Ints
from relgaze.models.hmm.trial.evidence import TrialEvidence
from relgaze.models.hmm.trial.inference import LARGEST_CHOICE, Potentials, TrialPosterior
from relgaze.models.trainers.monitor import StopReason

# Precisions of the Gaussian prior. Where phases meet labels, few screens are soon memorised.
_LOOSE_PRECISION = 0.03
_PHASE_PRECISION_OVER_STRENGTH = 5.0
_FIRST_CHOICE = 3.0
_OPTIONS = {"ftol": 1e-6, "maxiter": 300, "maxcor": 20}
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

    def flat(self) -> Floats:
        return np.concatenate(self, axis=None)

    def like(self, flat: Floats) -> TrialWeights:
        """Split a vector from `flat` into weights with the shapes of these."""
        parts = np.split(flat, np.cumsum([part.size for part in self[:-1]]))
        return TrialWeights(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))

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


class TrialFit(NamedTuple):
    """Fitted weights, and how the optimiser got there."""

    weights: TrialWeights
    iterations: int
    stop_reason: StopReason


def fit_weights(
    start: TrialWeights, evidence: TrialEvidence, labels: Ints, strength: float
) -> TrialFit:
    """Find the mode of the conditional posterior. `strength` is a cue weight's prior precision."""
    loose, phase = _LOOSE_PRECISION, _PHASE_PRECISION_OVER_STRENGTH * strength
    precisions = start.filled(loose, loose, strength, strength, phase)
    # The choice and the classes' levels trade off along a flat valley, and need longer steps.
    units = start.filled(5, 5, 1, 1, 1) / np.sqrt(len(labels))
    limits = start.filled(np.inf, LARGEST_CHOICE, np.inf, np.inf, np.inf)
    positions = evidence.blocks(_BLOCK // start.phases.shape[1])
    blocks = [(evidence.take(which), labels[which]) for which in positions]

    def loss_and_gradient(coordinates: Floats) -> tuple[float, Floats]:
        flat = coordinates * units
        weights, loss, gradient = start.like(flat), precisions @ flat**2 / 2, precisions * flat
        for block in blocks:
            value, by_weight = weights.log_likelihood(*block)
            loss -= value
            gradient -= by_weight.flat()
        return loss, gradient * units

    result = minimize(
        loss_and_gradient,
        start.flat() / units,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(-limits / units, limits / units),
        options=_OPTIONS,
    )
    reasons: tuple[StopReason, ...] = ("converged", "max_iter", "stalled")
    flat = (result.x * units).clip(-limits, limits)
    return TrialFit(start.like(flat), int(result.nit), reasons[result.status])
