"""The model `global`: inference against enumeration, and cues on a trial checked by eye."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from relgaze.errors import InputError
from relgaze.models.features.passes import find_passes
from relgaze.models.hmm.trial import GlobalHMM
from relgaze.models.hmm.trial.evidence import TrialEvidence
from relgaze.models.hmm.trial.inference import Potentials, TrialPosterior
from relgaze.models.hmm.trial.weights import TrialWeights, fit_weights
from tests.invented import as_batch, invented_batch, invented_visits

TRIALS = np.array([0, 1, 0, 2, 0, 1])
SMALL = {"n_participants": 2, "n_items": 3}


def enumerated_marginals(potentials, sentences):
    n_classes, _, n_stretches, n_phases = potentials.phases.shape
    marginals = np.zeros((len(sentences), n_classes))
    paths = [z for z in product(range(n_phases), repeat=n_stretches) if list(z) == sorted(z)]
    for labels, path in product(product(range(n_classes), repeat=len(sentences)), paths):
        score = sum(
            potentials.labels[y, s] + sum(potentials.phases[y, s, g, z] for g, z in enumerate(path))
            for s, y in zip(sentences, labels, strict=True)
        )
        for choice in [0, *potentials.choice[list(labels)]]:
            marginals[range(len(sentences)), labels] += np.exp(score + choice)
    return marginals / marginals.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("n_classes", "n_phases", "spread"), [(3, 3, 1), (2, 1, 1), (4, 2, 6)])
def test_inference_is_enumeration(n_classes, n_phases, spread):
    rng = np.random.default_rng(0)
    shapes = (n_classes, 6), (n_classes, 6, 3, n_phases), (n_classes,)
    potentials = Potentials(*(rng.normal(0, spread, shape) for shape in shapes))
    expected = np.empty((6, n_classes))
    for trial in range(3):
        sentences = np.flatnonzero(trial == TRIALS)
        expected[sentences] = enumerated_marginals(potentials, sentences)
    posterior, labels = TrialPosterior(potentials, TRIALS), rng.integers(n_classes, size=6)
    np.testing.assert_allclose(posterior.marginals(), expected, rtol=1e-8)
    total = np.log(expected[range(6), labels]).sum()
    assert posterior.log_likelihood(labels)[0] == pytest.approx(total)


def test_the_gradient_is_finite_differences():
    rng = np.random.default_rng(0)
    evidence = TrialEvidence(rng.normal(size=(6, 4)), rng.normal(size=(6, 3, 2)), TRIALS)
    labels = np.array([0, 1, 2, 0, 1, 1])
    shapes = TrialWeights.start(evidence, np.bincount(labels), n_phases=3)
    flat = rng.normal(0, 0.7, len(shapes.flat()))

    def at(point):
        return shapes.like(point).log_likelihood(evidence, labels)

    slopes = [(at(flat + h)[0] - at(flat - h)[0]) / 2e-6 for h in 1e-6 * np.eye(len(flat))]
    np.testing.assert_allclose(at(flat)[1].flat(), slopes, atol=1e-6)


@pytest.mark.parametrize("block", [3, 9])
def test_a_fit_in_blocks_is_the_fit_in_one(block, monkeypatch):
    rng = np.random.default_rng(0)
    evidence = TrialEvidence(rng.normal(size=(6, 4)), rng.normal(size=(6, 3, 2)), TRIALS)
    labels = np.array([0, 1, 2, 0, 1, 1])
    start = TrialWeights.start(evidence, np.bincount(labels), n_phases=3)
    whole = fit_weights(start, evidence, labels, strength=5).weights
    monkeypatch.setattr("relgaze.models.hmm.trial.weights._BLOCK", block)
    in_blocks = fit_weights(start, evidence, labels, strength=5).weights
    assert [at.tolist() for at in evidence.blocks(3)] == [[0, 2, 4], [1, 3, 5]]
    np.testing.assert_allclose(in_blocks.flat(), whole.flat(), atol=1e-6)


def test_one_phase_needs_only_one_stretch():
    rng = np.random.default_rng(0)
    evidence = TrialEvidence(rng.normal(size=(6, 4)), rng.normal(size=(6, 3, 2)), TRIALS)
    shapes = TrialWeights.start(evidence, np.ones(3), n_phases=1)
    weights = shapes.like(rng.normal(size=len(shapes.flat())))
    np.testing.assert_allclose(
        weights.posterior(evidence.in_one_stretch()).marginals(),
        weights.posterior(evidence).marginals(),
    )


def trial_through(*sentences):
    row = invented_visits(n_participants=1, n_items=1).iloc[:1]
    rows = pd.concat([row] * len(sentences), ignore_index=True)
    return as_batch(rows.assign(sentence=sentences, line=sentences))


def test_moves_on_a_short_trial():
    passes = find_passes(trial_through(1, 1, 3, 2, 3, 3, 1), end_cues=True)
    assert passes.sequences.tolist() == [0, 2, 1, 2, 0]
    expected = {
        "glance": [0, 1, 1, 0, 1],
        "skips_in": [np.nan, 1, 0, 0, 0],
        "backs_in": [np.nan, 0, 1, 0, 1],
        "is_return": [0, 0, 0, 1, 1],
        "passed_over": [0, 0, 1, 0, 0],
        "jumps_back": [0, 0, 0, 1, np.nan],
        "comes_straight_back": [0, 1, 0, 0, np.nan],
        "detour": [0, 0, 1, 0, np.nan],
        "on_last_sentence": [1, 0, 0, 0, 1],
    }
    np.testing.assert_array_equal(passes.cues[list(expected)], pd.DataFrame(expected))


def test_without_end_cues_a_pass_looks_the_same_if_the_trial_goes_on():
    ended, longer = trial_through(1, 3, 2), trial_through(1, 3, 2, 3, 1)
    pd.testing.assert_frame_equal(
        find_passes(ended, end_cues=False).cues, find_passes(longer, end_cues=False).cues[:3]
    )


@pytest.fixture(scope="module")
def model():
    return GlobalHMM().fit(invented_batch())


def test_it_beats_the_commonest_class_on_new_screens(model):
    new = invented_batch(seed=1)
    predicted = model.classes_[model.predict_proba(new.without_labels()).argmax(axis=1)]
    assert np.mean(predicted == new.index["label"].to_numpy(str)) > 0.55


def test_pixels_line_numbers_and_other_trials_change_nothing(model):
    visits = invented_visits(seed=1, **SMALL)
    one = visits[visits["trial"] == "1"]
    moved = one.assign(sentence=one["sentence"] + 7, saccade_in_px=one["saccade_in_px"] * 3)
    expected = model.predict_proba(as_batch(visits))[:10]
    np.testing.assert_allclose(model.predict_proba(as_batch(one)), expected)
    np.testing.assert_allclose(model.predict_proba(as_batch(moved)), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("weights", "choice", [0.0, 0.0, 99.0]),
        ("weights", "cues", [[0.0]] * 3),
        ("pass_scales", "centres", [0.0]),
    ],
)
def test_a_damaged_model_is_refused(model, part, name, value):
    stored = model.to_dict()
    stored[part][name] = value
    with pytest.raises((InputError, ValidationError)):
        GlobalHMM.from_dict(stored)
