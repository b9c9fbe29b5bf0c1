import json

import numpy as np
import pytest
from pydantic import ValidationError

from relgaze.errors import InputError
from relgaze.models.features.partial import FEATURE_NAMES
from relgaze.models.partial import PartialTrialModel, VisitsSoFar
from relgaze.models.partial.model import cut_trials
from relgaze.models.partial.visits import BATCH_FEATURES, recorded_trials, sentence_features
from tests.invented import as_batch, invented_batch, invented_visits


def visits_of(*rows):
    sentence, word, fixations, ms = np.array(rows, float).reshape(-1, 4).T
    return VisitsSoFar(sentence.astype(int), word.astype(int), fixations.astype(int), ms)


# The reader skims the top sentence, reads the third with a regression, and goes back up.
VISITS = visits_of(
    (0, 1, 1, 200), (0, 2, 1, 200), (2, 1, 2, 400), (2, 3, 1, 200), (2, 1, 1, 200), (0, 4, 3, 600)
)
LENGTHS = np.array([4, 9, 6, 5])


@pytest.fixture(scope="module")
def model():
    return PartialTrialModel().fit(invented_batch(n_participants=2))


def test_features_worked_out_by_hand():
    seen, features = sentence_features(VISITS, LENGTHS)
    found = dict(zip(FEATURE_NAMES, features.T, strict=True))
    assert seen.tolist() == [0, 2]
    expected = {
        "time": np.log([5, 4]),
        "first_pass_time_per_word": np.log([2 / 4, 4 / 6]),
        "latest_pass_time": np.log([3, 4]),
        "words_seen": [3 / 4, 2 / 6],
        "reached_end": [1, 0],
        "passes": np.log([2, 1]),
        "regressions": np.log1p([0, 1]),
        "revisits": np.log1p([0, 1]),
        "entered_from_below": [1, 0],
        "left_upward": [0, 1],
        "time_since": np.log1p([0, 3]),
        "is_current": [1, 0],
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx(values), name


def test_a_cut_may_fall_inside_a_visit():
    cut = VISITS.first_fixations(3)
    assert (cut.fixation_count.tolist(), cut.visit_ms.tolist()) == ([1, 1, 1], [200, 200, 200])


def test_changing_the_future_changes_nothing(model):
    """Not even when the trial ends at once, or goes on to sentences that were unread."""
    rng = np.random.default_rng(0)
    table = invented_visits(1, 1).sample(frac=1, random_state=0).reset_index(drop=True)

    def so_far(visits, n_fixations):
        (trial,) = recorded_trials(as_batch(visits))
        past = trial.visits.first_fixations(n_fixations)
        return model.predict_proba(past, trial.sentence_lengths)[past.sentence]

    for n_past in range(1, len(table), 3):
        n_fixations = int(table["fixation_count"][:n_past].sum())
        changed = table.copy()
        future = changed.index >= n_past
        changed.loc[future, ["visit_ms", "fixation_count", "word_in_sentence"]] += 7
        changed.loc[~table["line"].isin(table["line"][:n_past]), "sentence_length"] = 40
        looking_ahead = [name for name in table.columns[6:] if name not in BATCH_FEATURES]
        changed[looking_ahead] = rng.random((len(table), len(looking_ahead)))
        expected = so_far(table, n_fixations)
        np.testing.assert_array_equal(so_far(changed, n_fixations), expected)
        np.testing.assert_array_equal(so_far(table[:n_past], n_fixations), expected)


def test_training_reads_no_column_that_looks_ahead(model):
    table = invented_visits(n_participants=2)
    table[[name for name in table.columns[6:] if name not in BATCH_FEATURES]] = np.nan
    assert PartialTrialModel().fit(as_batch(table)).to_dict() == model.to_dict()


def test_a_long_trial_is_cut_more_often_than_a_short_one():
    table = invented_visits(1, 2, labels="I")
    table["fixation_count"] = 100 * np.where(table["trial"] == "1", 1, 4)
    fixations = table.groupby("trial")["fixation_count"].sum().to_numpy()
    cuts = np.bincount(cut_trials(as_batch(table), seed=0).sequences)
    assert cuts / cuts.sum() == pytest.approx(fixations / fixations.sum(), abs=0.06)


def test_unread_sentences_have_the_class_frequencies(model):
    assert model.predict_proba(VISITS, LENGTHS)[[1, 3]].tolist() == [[0.1, 0.5, 0.4]] * 2
    assert model.predict_proba(visits_of(), LENGTHS).tolist() == [[0.1, 0.5, 0.4]] * 4


def test_it_learns_that_relevant_sentences_hold_the_gaze(model):
    batch = invented_batch(n_participants=2, seed=1)
    right = [
        model.classes_[model.predict_proba(trial.visits, trial.sentence_lengths).argmax(1)]
        == batch.index["label"].to_numpy()[trial.sequences]
        for trial in recorded_trials(batch)
    ]
    assert np.mean(right) > 0.56  # the majority has 0.5


def test_missing_values_and_labels_and_a_single_trial():
    table = invented_visits(1, 1)
    table.loc[::2, list(BATCH_FEATURES)] = np.nan
    table.loc[table["line"] == 1, "label"] = None
    odd = VISITS._replace(visit_ms=np.array([np.nan, 0, np.inf, 1, 1, 1]))
    probabilities = PartialTrialModel().fit(as_batch(table)).predict_proba(odd, LENGTHS * 0)
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_a_visit_off_the_screen_is_refused(model):
    with pytest.raises(InputError, match="has 2 sentences"):
        model.predict_proba(VISITS, LENGTHS[:2])


def test_an_adapted_model_takes_the_labs_classes_and_survives_json(model):
    adapted = PartialTrialModel(base=model).fit(invented_batch(n_participants=1, labels="IIIIRR"))
    restored = PartialTrialModel.from_dict(json.loads(json.dumps(adapted.to_dict())))
    probabilities = restored.predict_proba(VISITS, LENGTHS)
    assert probabilities.shape == (4, 2)
    np.testing.assert_array_equal(probabilities, adapted.predict_proba(VISITS, LENGTHS))


@pytest.mark.parametrize(
    "damage",
    [{"weights": [[0.0]]}, {"features": ["time"]}, {"frequencies": [0.5] * 3}, {"base": {}}],
)
def test_damage_is_refused(model, damage):
    with pytest.raises((InputError, ValidationError)):
        PartialTrialModel.from_dict(model.to_dict() | damage)
