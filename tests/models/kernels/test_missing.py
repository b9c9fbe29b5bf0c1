import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.models.kernels.missing import MultivariateGaussian, even_normals

MEAN = np.array([0.2, -0.1, 0.3])
COVARIANCE = np.array([[1, 0.8, -0.3], [0.8, 1, 0.1], [-0.3, 0.1, 1]])


def test_em_recovers_a_gaussian_whose_gaps_depend_on_what_is_observed():
    x = np.random.default_rng(0).multivariate_normal(MEAN, COVARIANCE, 8000)
    x[x[:, 0] > 1, 1] = np.nan
    x[::4, 2] = np.nan
    assert abs(np.nanmean(x[:, 1]) - MEAN[1]) > 0.25
    fitted = MultivariateGaussian.fit(x)
    np.testing.assert_allclose(fitted.mean, MEAN, atol=0.05)
    np.testing.assert_allclose(fitted.covariance, COVARIANCE, atol=0.06)


def test_draws_have_the_textbook_conditional_moments():
    x = np.array([[np.nan, 1.5, np.nan], [1, 2, 3]])
    draws = MultivariateGaussian(MEAN, COVARIANCE).complete(x, even_normals(128, 3))
    slopes = COVARIANCE[:, 1]
    np.testing.assert_allclose(draws[:, 0].mean(axis=0), MEAN + slopes * (1.5 - MEAN[1]))
    np.testing.assert_allclose(
        np.cov(draws[:, 0].T, bias=True), COVARIANCE - np.outer(slopes, slopes), atol=1e-9
    )
    assert (draws[:, 1] == [1, 2, 3]).all()


@pytest.mark.parametrize("n_columns", [1, 20, 64])
def test_quadrature_points_have_exact_first_and_second_moments(n_columns):
    points = even_normals(128, n_columns)[:, 0]
    np.testing.assert_allclose(points.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(points.T @ points / 128, np.eye(n_columns), atol=1e-9)


@pytest.mark.parametrize("covariance", [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]], [[0, 0], [0, 0]]])
def test_an_impossible_covariance_is_refused(covariance):
    with pytest.raises(InputError, match="positive definite"):
        MultivariateGaussian.from_dict({"mean": [0, 0], "covariance": covariance}, 2)
