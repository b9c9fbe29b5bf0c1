"""What the HMM estimators share: the checks of their settings and data, and a training run."""

from collections.abc import Iterable, Sequence
from itertools import product
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from relgaze.data.arrays import Ints
from relgaze.errors import InputError
from relgaze.models.families import choose_terms, family_of_each
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.likelihood import HMMLikelihood, TrainingProblem
from relgaze.models.hmm.observations import Columns, Observations
from relgaze.models.hmm.starting_points import clustered_parameters, pooled_parameters
from relgaze.models.hmm.storage import LEAST_VARIANCE_FLOOR
from relgaze.models.hmm.structure import Structure
from relgaze.models.setting_ranges import Ranges, check_ranges
from relgaze.models.trainers import train
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import ConjugatePrior, Point

_WARM_UP_ITERATIONS = 20

SHARED_RANGES: Ranges = {
    "variance_floor": (Real, LEAST_VARIANCE_FLOOR, 1),
    "n_init": (Integral, 1, np.inf),
    "n_threads": (Integral, 1, np.inf),
}
STATES_RANGE = (Integral, 1, 256)


class TrainingSet(NamedTuple):
    """Checked sequences, and the structure that they call for. `labels` are class numbers."""

    classes: NDArray[Any]
    families: list[str]
    structure: Structure
    observations: Observations
    labels: Ints


class Training:
    """A training set with a prior of `strength` pseudo-observations of the pooled data."""

    def __init__(self, given: TrainingSet, strength: float, n_threads: int = 1) -> None:
        structure, labels = given.structure, given.labels
        self._given, self._data = given, Columns.encode(given.observations, structure.terms)
        self._pooled = pooled_parameters(structure, self._data, labels)
        prior = ConjugatePrior(structure.space, self._pooled, strength)
        self.problem = TrainingProblem(structure, self._data, labels, prior, n_threads)

    def best_run(
        self, trainer: str, n_init: int, max_iter: int, tol: float, random: np.random.RandomState
    ) -> Monitor:
        """Train from `n_init` random starts, and return the run with the highest objective."""
        structure, labels = self._given.structure, self._given.labels

        def run() -> Monitor:
            start = clustered_parameters(structure, self._data, labels, self._pooled, random)
            if trainer != "em":
                start = train(self.problem, "em", start, _WARM_UP_ITERATIONS, 0).point.parameters
            return train(self.problem, trainer, start, max_iter, tol)

        return max((run() for _ in range(n_init)), key=lambda run: run.point.objective)

    def spliced_mode(
        self, trainer: str, n_init: int, max_iter: int, tol: float, random: np.random.RandomState
    ) -> Point:
        """Train from `n_init` random starts, and join the best HMM of each class."""
        runs = [self.best_run(trainer, 1, max_iter, tol, random) for _ in range(n_init)]
        return self.best_of_each_class([run.point for run in runs])

    def best_of_each_class(self, points: Sequence[Point]) -> Point:
        """Return the best point, with a class's HMM from another where that raises the objective.

        The joint objective is a sum over classes, and one run seldom finds the best mode of all.
        """
        structure, best = self._given.structure, max(points, key=lambda point: point.objective)
        for number, other in product(range(structure.topology.n_classes), points):
            parameters = best.parameters.copy()
            # These are views, so writing to them changes `parameters`.
            own, offered = structure.unflatten(parameters), structure.unflatten(other.parameters)
            own.starts[number], own.moves[number] = offered.starts[number], offered.moves[number]
            for emission, replacement in zip(own.emissions, offered.emissions, strict=True):
                emission[number] = replacement[number]
            spliced = self.problem.evaluate(parameters, best.criterion)
            best = max(best, spliced, key=lambda point: point.objective)
        return best


class HMMEstimator(ClassifierMixin, BaseEstimator):
    """The base of estimators with an HMM for each class. A sample is a (length, features) array."""

    def _check_ranges(self, own: Ranges) -> None:
        check_ranges(self, {"n_states": STATES_RANGE, **SHARED_RANGES, **own})

    def _training_set(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike, joint_setting: str | None
    ) -> TrainingSet:
        """Check and encode the training data.

        `joint_setting` would make training generative, and is None if it already is.
        """
        observations = Observations.from_sequences(sequences)
        classes, numbers = number_classes(labels, len(observations.lengths))
        if len(classes) < 2 and joint_setting:
            raise InputError(
                f"Every label is {classes.tolist()[0]!r}, and discriminative training needs two "
                f"classes. Add sequences of another class, or use {joint_setting}."
            )
        families = family_of_each(self.families, observations.values.shape[1])
        observations.check_support(families)
        structure = Structure(
            Topology(len(classes), int(self.n_states), bool(self.end_state)),
            choose_terms(observations.values, families, observations.extremes),
            float(self.variance_floor),
        )
        return TrainingSet(classes, families, structure, observations, numbers)

    def _adopt_structure(
        self, classes: NDArray[Any], families: list[str], structure: Structure
    ) -> None:
        self.classes_, self.n_features_in_ = classes, len(families)
        self._families, self._structure = families, structure

    def _observations(self, sequences: Iterable[ArrayLike]) -> Observations:
        """Check the sequences to predict against the fitted model, and return them."""
        observations = Observations.from_sequences(sequences)
        check_is_fitted(self)
        if (width := observations.values.shape[1]) != self.n_features_in_:
            raise InputError(
                f"The sequences have {width} features, but the model was fitted on "
                f"{self.n_features_in_}. Give the same columns as in training."
            )
        observations.check_support(self._families)
        return observations

    def _likelihood(self, observations: Observations) -> HMMLikelihood:
        data = Columns.encode(observations, self._structure.terms)
        return HMMLikelihood(self._structure, data, n_threads=self.n_threads)


def number_classes(labels: ArrayLike, n_sequences: int) -> tuple[NDArray[Any], Ints]:
    """Return the sorted classes, and each label's position among them."""
    # As objects first, since NumPy would turn a NaN among texts into the class "nan".
    is_typed = isinstance(labels, np.ndarray) and labels.dtype.kind in "bi"
    cells = np.asarray(labels, dtype=None if is_typed else object)
    if cells.shape != (n_sequences,):
        raise InputError(
            f"There are {n_sequences} sequences, but the labels have shape {cells.shape}. "
            "Give one label for each sequence."
        )
    if (missing := pd.isna(cells)).any():
        raise InputError(f"Sequence {missing.argmax()} has no label. Label it, or leave it out.")
    return np.unique(cells if is_typed else np.array(cells.tolist()), return_inverse=True)
