import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from relgaze.models.evaluation.calibration import expected_calibration_error, reliability_curves


def test_the_curves_are_scikit_learns():
    rng = np.random.default_rng(0)
    probabilities = np.vstack([rng.dirichlet([1, 2, 9], 300), np.eye(3), [[0.5, 0.5, 0]]])
    labels = rng.integers(3, size=len(probabilities))
    curves = reliability_curves("IRC", labels, probabilities)
    for at, name in enumerate("IRC"):
        curve = curves[curves["class"] == name]
        peer = calibration_curve(labels == at, probabilities[:, at], n_bins=10)
        np.testing.assert_allclose(curve[["observed", "predicted"]].T, peer)
        assert curve["sentences"].sum() == len(labels)
        assert curve["predicted"].between(curve["low"], curve["high"]).all()


def test_gaps_of_opposite_signs_do_not_cancel():
    probabilities = np.array([[0.95, 0.05]] * 4 + [[0.35, 0.65]])
    error = expected_calibration_error(np.array([0, 0, 0, 1, 1]), probabilities)
    assert error == pytest.approx((4 * (0.95 - 0.75) + (1 - 0.65)) / 5)
