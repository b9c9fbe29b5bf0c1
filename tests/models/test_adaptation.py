import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from relgaze.models.adaptation import AdaptedModel
from relgaze.models.baselines import LinearDiscriminant, Majority
from relgaze.models.linear_correction import fit_correction, in_classes, tuned_correction
from tests.invented import as_batch, invented_batch, invented_visits


def test_with_no_base_the_correction_is_scikit_learns_logistic_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 4))
    labels = (x[:, :3] + rng.gumbel(size=(3000, 3))).argmax(axis=1)
    ours = fit_correction(np.zeros((3000, 3)), x, labels, penalty=50, row_weight=0.5)
    theirs = LogisticRegression(C=0.5 / 50, tol=1e-8).fit(x, labels)
    assert pytest.approx(theirs.coef_, abs=1e-3) == ours.weights.T


def test_inner_folds_shrink_noise_harder_than_signal():
    batch = invented_batch()
    noise = np.random.default_rng(0).normal(size=(len(batch), 20))
    signal = noise + batch.index["label"].eq("R").to_numpy(float)[:, None] * np.eye(20)[0] * 3
    base, rows = np.zeros((len(batch), 3)), np.arange(len(batch))
    assert tuned_correction(base, noise, rows, batch, 0)[1] >= 300
    assert tuned_correction(base, signal, rows, batch, 0)[1] <= 30


def test_where_a_task_has_only_one_of_r_and_c_the_other_counts_as_it():
    probabilities = np.array([[0.1, 0.6, 0.3]])
    assert in_classes(probabilities, "CIR", "IR")[0] == pytest.approx([0.6, 0.4])
    assert in_classes(probabilities, "CIR", "CI")[0] == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize("labels", ["IIIIIRRRRC", "IIIIRR"])
def test_adapting_mends_a_shift(labels):
    def slower(seed):
        visits = invented_visits(labels=labels, seed=seed)
        durations = [name for name in visits if name.endswith("_ms")]
        return as_batch(visits.assign(**{name: 2 * visits[name] for name in durations}))

    base, test = LinearDiscriminant().fit(invented_batch()), slower(2)
    adapted = AdaptedModel("lda", base).fit(slower(1))
    before = in_classes(base.predict_proba(test), base.classes_, adapted.classes_)
    truth = test.index["label"].tolist()
    assert log_loss(truth, adapted.predict_proba(test)) < 0.7 * log_loss(truth, before)


def test_a_model_adapted_under_format_1_still_rules_out_a_class_that_the_lab_lacks():
    base, lab = Majority().fit(invented_batch(labels="IIRC")), invented_batch(labels="IIIC")
    stored = AdaptedModel("majority", base).fit(lab).to_dict()
    stored |= {"weights": np.zeros_like(stored["weights"]).tolist(), "intercepts": [0.0, 0.0]}
    np.testing.assert_allclose(AdaptedModel.from_dict(stored).predict_proba(lab)[0], [1 / 2, 1 / 2])
    del stored["r_as_c"]
    np.testing.assert_allclose(AdaptedModel.from_dict(stored).predict_proba(lab)[0], [1 / 3, 2 / 3])
