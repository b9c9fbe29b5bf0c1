"""The density classifiers among scikit-learn's tools, and given bad input."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from relgaze.errors import InputError, InputWarning
from relgaze.models import (
    LinearDiscriminantClassifier,
    MixtureClassifier,
    NaiveBayesClassifier,
    SufficientStatistics,
)

KINDS = [NaiveBayesClassifier, LinearDiscriminantClassifier, MixtureClassifier]
X, Y = load_iris(return_X_y=True)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        NaiveBayesClassifier(max_iter=5),
        LinearDiscriminantClassifier(max_iter=5),
        MixtureClassifier(max_iter=5, n_init=1),
        NaiveBayesClassifier("joint", "metropolis", n_chains=1, n_draws=8, n_warmup=0),
        SufficientStatistics(),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
def test_a_grid_search_in_a_pipeline_chooses_the_prior(kind):
    pipeline = Pipeline([("scale", StandardScaler()), ("model", kind(tol=1e-3, random_state=0))])
    grid = {"model__criterion": ["joint", "conditional"], "model__prior_strength": [1e5, 1]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(X, Y).best_params_["model__prior_strength"] == 1
    assert search.best_score_ > -0.25


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_feature_is_named_and_left_out(kind):
    table = pd.DataFrame(X, columns=list("abcd")).assign(pupil=3.0)
    model = kind("joint", random_state=0)
    with pytest.warns(InputWarning, match="'pupil' are constant"):
        found = model.fit(table, Y).predict_proba(table.assign(pupil=9.0))
    np.testing.assert_allclose(found, model.fit(X, Y).predict_proba(X))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("settings", "rows", "labels", "message"),
    [
        ({}, X[:50], Y[:50], "Every label is 0"),
        ({}, 0 * X, Y, "Every feature is constant"),
        ({}, X[:3], ["a", np.nan, "b"], "Row 1 has no label"),
        ({}, X, Y[:9], "inconsistent numbers"),
        ({}, [[1], [np.inf]], [0, 1], "In row 1, feature 0 is inf"),
        ({"criterion": "condtional"}, X, Y, "Did you mean 'conditional'"),
        ({"trainer": "em"}, X, Y, "does not raise the conditional"),
        ({"criterion": "joint", "trainer": "dem"}, X, Y, "does not raise the joint"),
        ({"sampler": "nuts"}, X, Y, "no sampler 'nuts'"),
        ({"sampler": "hmc", "prior_strength": 0}, X, Y, "prior_strength must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(kind, settings, rows, labels, message):
    with pytest.raises(InputError, match=message):
        kind(**settings).fit(rows, labels)


def test_the_discriminant_refuses_missing_and_masked_values():
    with pytest.raises(InputError, match=r"In row 0, feature 0 is missing.*SimpleImputer"):
        LinearDiscriminantClassifier().fit(np.ma.masked_equal(X, 5.1), Y)


def test_too_few_rows_or_iterations_are_warned_of():
    with pytest.warns(InputWarning, match="Class 2 has 3 row"):
        MixtureClassifier("joint", random_state=0).fit(X[:103], Y[:103])
    with pytest.warns(InputWarning, match="too few to estimate the covariance"):
        LinearDiscriminantClassifier("joint", prior_strength=0).fit(X[48:53], Y[48:53])
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        NaiveBayesClassifier(max_iter=2).fit(X, Y)


def test_a_refit_that_fails_leaves_no_half_of_a_model():
    model = NaiveBayesClassifier("joint").fit(X, Y)
    with pytest.raises(InputError):
        model.fit(X[:50, :2], Y[:50])
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X[:, :2])
