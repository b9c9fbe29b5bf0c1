import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.errors import InputError
from relgaze.models.baselines import LayoutBaseline, LinearDiscriminant, Majority
from relgaze.models.features.layout import screen_layouts
from tests.invented import as_batch, invented_batch, invented_visits


def restored(model):
    return type(model).from_dict(model.to_dict())


def test_majority_gives_the_class_frequencies():
    batch = invented_batch()
    np.testing.assert_allclose(Majority().fit(batch).predict_proba(batch)[7], [0.1, 0.5, 0.4])


@pytest.mark.parametrize("labels", ["IIIRRC", "IIR"])
def test_stored_lda_predicts_as_scikit_learn_does(labels):
    def with_gaps(seed):
        visits = invented_visits(labels=labels, seed=seed)
        visits.loc[::2, "visit_ms"] = np.nan
        sentences = visits.groupby(["trial", "sentence"], sort=False)
        means = sentences[list(VISIT_FEATURE_NAMES)].mean()
        assert means["visit_ms"].isna().any()
        return as_batch(visits), means, sentences["label"].first()

    train, train_means, train_labels = with_gaps(0)
    test, test_means, _ = with_gaps(1)
    peer = make_pipeline(SimpleImputer(), LinearDiscriminantAnalysis("eigen"))
    np.testing.assert_allclose(
        restored(LinearDiscriminant().fit(train)).predict_proba(test),
        peer.fit(train_means, train_labels).predict_proba(test_means),
        atol=1e-5,
    )


def test_lda_ignores_a_feature_that_was_constant_in_training():
    visits = invented_visits()
    model = LinearDiscriminant().fit(as_batch(visits.assign(pupil_max=0.1)))
    np.testing.assert_allclose(
        model.predict_proba(as_batch(visits.assign(pupil_max=50.0))),
        model.predict_proba(as_batch(visits.assign(pupil_max=0.1))),
        atol=1e-6,
    )


def test_lda_explains_that_one_example_of_each_class_is_too_few():
    with pytest.raises(InputError, match="at least two labelled sentences"):
        LinearDiscriminant().fit(invented_batch(n_participants=1, n_items=1, labels="IRC"))


def test_stored_layout_predicts_as_scikit_learn_does():
    train, test = invented_batch(), invented_batch(seed=1)
    forest = RandomForestClassifier(30, min_samples_leaf=2, random_state=3)
    forest.fit(screen_layouts(train, 10), train.index["label"])
    expected = (30 * forest.predict_proba(screen_layouts(test, 10)) + [0.1, 0.5, 0.4]) / 31
    np.testing.assert_allclose(restored(LayoutBaseline(3).fit(train)).predict_proba(test), expected)


def test_a_layout_is_the_line_and_the_lengths_on_the_screen():
    visits = invented_visits(n_participants=1, n_items=1, labels="IRC")
    visits = visits[visits["line"] != 2].assign(sentence_length=lambda rows: rows["line"] + 4)
    assert screen_layouts(as_batch(visits), 3).tolist() == [[1, 5, 5, 0, 7], [3, 7, 5, 0, 7]]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [("left", 0, "later nodes"), ("right", 10**6, "later nodes"), ("feature", 12, "below 12")],
)
def test_a_tree_that_would_loop_or_overrun_is_refused(key, value, message):
    stored = LayoutBaseline().fit(invented_batch(n_items=2)).to_dict()
    stored["trees"][0][key][0] = value
    with pytest.raises(InputError, match=message):
        LayoutBaseline.from_dict(stored)
