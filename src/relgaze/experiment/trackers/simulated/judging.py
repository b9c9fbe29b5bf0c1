"""What a simulated reader makes of a trial's sentences: what holds their gaze, and their answer."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.data.grades import in_grade_order
from relgaze.experiment.trackers.simulated.traits import Interest, Traits
from relgaze.stimuli.trial import PlannedTrial

# A sentence's appeal is its label's plus standard normal noise, so gaze tells R from I only weakly.
_APPEAL = {"I": 0.0, "R": 1.2, "C": 1.5}
_JUDGEMENT_NOISE = 0.15
"""The standard deviation of a judgement, as a share of the scale."""


class Judgement(NamedTuple):
    """A reader's view of one trial.

    Attributes:
        appeal: (sentences,), how much each holds the gaze.
        chosen: the indices of the sentences that they pick.
        ratings: values of the scale: one for `rate`, and each sentence's for `rate_each`.
        has_answer: they look for the one correct sentence.
    """

    appeal: Floats
    chosen: list[int]
    ratings: tuple[str, ...] = ()
    has_answer: bool = False


def judge(
    trial: PlannedTrial, interest: Interest, traits: Traits, rng: np.random.Generator
) -> Judgement:
    """Judge by the sheet's labels, or else by the reader's interest, with some errors."""
    labels = [line.label for line in trial.lines]
    is_choice = trial.response == "choose"
    if is_choice and not trial.labelled_by_choice and "C" in labels:
        appeal = rng.normal([_APPEAL.get(label or "I", 0.0) for label in labels])
        is_correct = np.array([label == "C" for label in labels])
        knows = rng.random() < traits.accuracy
        preference = appeal + is_correct * (100 if knows else -100)
        return Judgement(appeal, _best(preference, trial), has_answer=True)

    liking = np.array([interest(line.text) for line in trial.lines], dtype=float)
    by_label = _relevance_by_label(trial)
    if is_choice and not by_label:
        # Only the differences on a screen count, so that any origin of the scale will do.
        liking -= liking.mean() if len(liking) else 0
        return Judgement(rng.normal(0.4 * liking), _best(rng.normal(liking, 0.3), trial))

    if trial.response == "rate" and len(liking):
        liking[:] = liking.sum() / len(liking) ** 0.5
    relevance = np.array(
        [
            by_label.get(label or "", NormalDist().cdf(own))
            for label, own in zip(labels, liking, strict=True)
        ]
    )
    appeal = rng.normal(_APPEAL["C"] * relevance)
    if trial.response == "rate":
        relevance = relevance.max(initial=0, keepdims=True)
    lapses = rng.random(len(relevance)) > traits.accuracy
    felt = np.where(lapses, rng.random(len(relevance)), rng.normal(relevance, _JUDGEMENT_NOISE))
    if is_choice or not trial.scale:
        return Judgement(appeal, _best(felt, trial) if is_choice else [])
    grades = np.rint(felt.clip(0, 1) * (len(trial.scale) - 1)).astype(int)
    return Judgement(appeal, [], tuple(trial.scale[grade] for grade in grades))


def _best(preference: Floats, trial: PlannedTrial) -> list[int]:
    return [int(at) for at in np.argsort(-preference)[: trial.n_choices]]


def _relevance_by_label(trial: PlannedTrial) -> dict[str, float]:
    """Return each of the sheet's labels from 0 to 1, or none if they have no known order."""
    labels = {line.label for line in trial.lines if line.label}
    if labels <= set(_APPEAL) and not labels <= set(trial.scale):
        return {label: _APPEAL[label] / _APPEAL["C"] for label in labels}
    grades = in_grade_order(labels, trial.scale) if labels else None
    if not grades or len(grades) < 2:
        return {}
    return {grade: at / (len(grades) - 1) for at, grade in enumerate(grades)}
