"""Users' tables of features, and their labels: checked as scikit-learn does, and for sense."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError, InputWarning
from relgaze.models.families import Term, check_support, choose_terms, family_of_each

_AS_FLOATS = {"dtype": np.float64, "ensure_all_finite": False}


class LabelledRows(NamedTuple):
    """A training set: (rows, features) `values`, and `labels` as positions among `classes`."""

    values: Floats
    labels: Ints
    classes: NDArray[Any]
    families: list[str]
    terms: list[Term]


def labelled_rows(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, families: str | Sequence[str]
) -> LabelledRows:
    """Check a training set, and note its columns on `estimator`."""
    # As objects, since NumPy would turn a NaN among texts into the class "nan".
    if y is not None and (missing := pd.isna(np.atleast_1d(np.asarray(y, dtype=object)))).any():
        raise InputError(f"Row {missing.argmax()} has no label. Label it, or leave it out.")
    with _as_input_error():
        values, y = validate_data(estimator, _unmasked(X), y, **_AS_FLOATS)
        check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            f"Every label is {classes.tolist()[0]!r}, and one class leaves nothing to tell apart. "
            "Add rows of another class."
        )
    names = family_of_each(families, values.shape[1])
    _check_values(estimator, values, names)
    terms = choose_terms(values, names)
    _report_constant_features(estimator, terms)
    return LabelledRows(values, labels, classes, names, terms)


def checked_rows(
    estimator: BaseEstimator, X: ArrayLike, families: str | Sequence[str], reset: bool = False
) -> Floats:
    """Return `X` as a checked (rows, features) array.

    Unless `reset`, it must have the columns that `estimator` was fitted on.
    """
    with _as_input_error():
        values = validate_data(estimator, _unmasked(X), reset=reset, **_AS_FLOATS)
    _check_values(estimator, values, family_of_each(families, values.shape[1]))
    return values


def warn_of_scarce_classes(given: LabelledRows, n_components: int) -> None:
    """Warn of classes with under two rows for each component, too few to estimate a spread."""
    counts = np.bincount(given.labels)
    if counts.min() < 2 * n_components:
        warnings.warn(
            f"Class {given.classes.tolist()[counts.argmin()]!r} has {counts.min()} row(s), too "
            f"few for {n_components} component(s), so its probabilities mean little. "
            "Add rows, or merge it with another class.",
            InputWarning,
            stacklevel=4,
        )


def _unmasked(X: ArrayLike) -> ArrayLike:
    """Replace masked values by NaN, since scikit-learn would use the values under the mask."""
    return np.where(X.mask, np.nan, X.data) if isinstance(X, np.ma.MaskedArray) else X


def _check_values(estimator: BaseEstimator, values: Floats, families: list[str]) -> None:
    if not get_tags(estimator).input_tags.allow_nan and np.isnan(values).any():
        row, feature = np.argwhere(np.isnan(values))[0]
        raise InputError(
            f"In row {row}, feature {feature} is missing (NaN), which "
            f"{type(estimator).__name__} cannot take. Put a SimpleImputer before it, or use "
            "NaiveBayesClassifier, which integrates missing values out."
        )
    check_support(values, families, "In row {}".format)


def _report_constant_features(estimator: BaseEstimator, terms: list[Term]) -> None:
    if not terms:
        raise InputError(
            "Every feature is constant or missing, so nothing tells the classes apart. "
            "Add features that differ between rows."
        )
    names = getattr(estimator, "feature_names_in_", range(estimator.n_features_in_))
    used = {term.feature for term in terms}
    if unused := [repr(name) for number, name in enumerate(names) if number not in used]:
        warnings.warn(
            f"Feature(s) {', '.join(unused)} are constant or missing in the training rows, "
            "and are left out.",
            InputWarning,
            stacklevel=4,
        )


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None
