"""What the HMM estimators share: the checks of their settings and data, and a training run."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError, unknown_choice
from relgaze.models.families import FAMILIES, check_support, choose_terms
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.likelihood import Likelihood, TrainingProblem
from relgaze.models.hmm.observations import Columns, Observations
from relgaze.models.hmm.starting_points import clustered_parameters, pooled_parameters
from relgaze.models.hmm.storage import LEAST_VARIANCE_FLOOR
from relgaze.models.hmm.structure import Structure
from relgaze.models.trainers import TRAINERS
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import ConjugatePrior, Point

Ranges = Mapping[str, tuple[type, float, float]]
"""Setting: (type, least, greatest)."""

_WARM_UP_ITERATIONS = 20

_RANGES: Ranges = {
    "n_states": (Integral, 1, 256),
    "variance_floor": (Real, LEAST_VARIANCE_FLOOR, 1),
    "n_init": (Integral, 1, np.inf),
    "n_threads": (Integral, 1, np.inf),
}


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
        """Of `n_init` runs from random starts, the one that reaches the highest objective."""
        structure, labels = self._given.structure, self._given.labels

        def run() -> Monitor:
            start = clustered_parameters(structure, self._data, labels, self._pooled, random)
            if trainer != "em":
                start = self._train("em", start, _WARM_UP_ITERATIONS, 0).point.parameters
            return self._train(trainer, start, max_iter, tol)

        return max((run() for _ in range(n_init)), key=lambda run: run.point.objective)

    def best_of_each_class(self, points: Sequence[Point]) -> Point:
        """The best point, with a class's HMM from another wherever that raises the objective.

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

    def _train(self, trainer: str, start: Floats, max_iter: int, tol: float) -> Monitor:
        monitor = Monitor(self.problem, max_iter, tol)
        TRAINERS[trainer](self.problem, start, monitor)
        return monitor


class HMMEstimator(ClassifierMixin, BaseEstimator):
    """The base of estimators with an HMM for each class. A sample is a (length, features) array."""

    def _check_ranges(self, own: Ranges) -> None:
        for name, (kind, least, greatest) in {**_RANGES, **own}.items():
            value: Any = getattr(self, name)
            if not (issubclass(type(value), kind) and least <= value <= greatest):
                number = "a whole number" if kind is Integral else "a number"
                limit = f"to {greatest:g}" if np.isfinite(greatest) else "upward"
                raise InputError(f"{name} must be {number} from {least:g} {limit}, not {value!r}.")

    def _training_set(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike, joint_setting: str | None
    ) -> TrainingSet:
        """`joint_setting` would make training generative, and is None if it already is."""
        observations = Observations.from_sequences(sequences)
        classes, numbers = number_classes(labels, len(observations.lengths))
        if len(classes) < 2 and joint_setting:
            raise InputError(
                f"Every label is {classes.tolist()[0]!r}, and discriminative training needs two "
                f"classes. Add sequences of another class, or use {joint_setting}."
            )
        families = _family_of_each(self.families, observations.values.shape[1])
        check_support(observations.values, families, observations.place)
        structure = Structure(
            Topology(len(classes), int(self.n_states), bool(self.end_state)),
            choose_terms(observations.values, families),
            float(self.variance_floor),
        )
        return TrainingSet(classes, families, structure, observations, numbers)

    def _adopt_structure(
        self, classes: NDArray[Any], families: list[str], structure: Structure
    ) -> None:
        self.classes_, self.n_features_in_ = classes, len(families)
        self._families, self._structure = families, structure

    def _observations(self, sequences: Iterable[ArrayLike]) -> Observations:
        """Sequences to predict, checked against the fitted model."""
        observations = Observations.from_sequences(sequences)
        check_is_fitted(self)
        if (width := observations.values.shape[1]) != self.n_features_in_:
            raise InputError(
                f"The sequences have {width} features, but the model was fitted on "
                f"{self.n_features_in_}. Give the same columns as in training."
            )
        check_support(observations.values, self._families, observations.place)
        return observations

    def _likelihood(self, observations: Observations) -> Likelihood:
        data = Columns.encode(observations, self._structure.terms)
        return Likelihood(self._structure, data, n_threads=self.n_threads)


def number_classes(labels: ArrayLike, n_sequences: int) -> tuple[NDArray[Any], Ints]:
    """The sorted classes, and each label's position among them."""
    # As objects first, since NumPy would turn a NaN among texts into the class "nan".
    cells = np.asarray(labels, dtype=object)
    if cells.shape != (n_sequences,):
        raise InputError(
            f"There are {n_sequences} sequences, but the labels have shape {cells.shape}. "
            "Give one label for each sequence."
        )
    if (missing := pd.isna(cells)).any():
        raise InputError(f"Sequence {missing.argmax()} has no label. Label it, or leave it out.")
    return np.unique(np.array(cells.tolist()), return_inverse=True)


def _family_of_each(families: str | Sequence[str], n_features: int) -> list[str]:
    names = [families] * n_features if isinstance(families, str) else list(families)
    if len(names) != n_features:
        raise InputError(
            f"There are {len(names)} families for {n_features} features. "
            "Name one for each feature, or one for all."
        )
    for name in names:
        if name not in FAMILIES:
            raise unknown_choice("family", name, FAMILIES)
    return names
