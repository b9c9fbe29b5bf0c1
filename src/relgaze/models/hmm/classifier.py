"""The scikit-learn estimator for class-conditional HMMs."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, check_random_state

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError, unknown_choice
from relgaze.models.families import FAMILIES, check_support, choose_terms
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.likelihood import Likelihood, TrainingProblem
from relgaze.models.hmm.observations import Columns, Observations
from relgaze.models.hmm.starting_points import clustered_parameters, pooled_parameters
from relgaze.models.hmm.storage import LEAST_VARIANCE_FLOOR, StoredHMM
from relgaze.models.hmm.structure import Structure
from relgaze.models.trainers import TRAINERS
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import ConjugatePrior

_WARM_UP_ITERATIONS = 20
_DISCRIMINATIVE_PRIOR_STRENGTH = 1.0

# Setting: (type, least, greatest).
_RANGES: dict[str, tuple[type, float, float]] = {
    "n_states": (Integral, 1, 256),
    "prior_strength": (Real, 0, 1e12),
    "variance_floor": (Real, LEAST_VARIANCE_FLOOR, 1),
    "max_iter": (Integral, 0, np.inf),
    "tol": (Real, 0, np.inf),
    "n_init": (Integral, 1, np.inf),
    "n_threads": (Integral, 1, np.inf),
}


class HMMClassifier(ClassifierMixin, BaseEstimator):
    """One hidden Markov model for each class. A sample is a (length, features) array.

    NaN is a missing value, which is integrated out.

    Args:
        n_states: hidden states in each class.
        trainer: `"em"` for the joint likelihood. `"dem"`, `"ebw"`, `"tm"`, `"viterbi"` and
            `"lbfgs"` raise the conditional likelihood, from a start made by 20 iterations of EM.
        families: one for all features, or one for each: `"gaussian"`, `"lognormal"`,
            `"duration"` (zero, or else log-normal), `"bernoulli"`, `"categorical"`, `"poisson"`.
        end_state: whether each state has a probability of ending, so that length is evidence.
        prior_strength: pseudo-observations that draw each distribution toward the pooled data's.
            None means 0 for `"em"`, which is then maximum likelihood, and 1 for the others.
        variance_floor: the least variance of a state, as a share of the feature's.
        max_iter: the most iterations of the trainer.
        tol: training ends when three iterations in a row each gain less than this for each
            sequence. With 0 it runs all `max_iter`.
        n_init: random starts. The one that reaches the highest objective is kept.
        n_threads: threads in a pass. The result does not depend on it.
        random_state: seeds the starts.

    Attributes:
        classes_: (classes,). The labels, sorted.
        history_: the objective, passes and time at the start and after each iteration.
        n_iter_: iterations run.
        stop_reason_: `"converged"`, `"stalled"` (no step helped) or `"max_iter"`.
    """

    def __init__(
        self,
        n_states: int = 2,
        trainer: str = "dem",
        *,
        families: str | Sequence[str] = "gaussian",
        end_state: bool = False,
        prior_strength: float | None = None,
        variance_floor: float = 1e-3,
        max_iter: int = 200,
        tol: float = 1e-5,
        n_init: int = 1,
        n_threads: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_states = n_states
        self.trainer = trainer
        self.families = families
        self.end_state = end_state
        self.prior_strength = prior_strength
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.n_threads = n_threads
        self.random_state = random_state

    def fit(self, sequences: Iterable[ArrayLike], labels: ArrayLike) -> "HMMClassifier":
        """Learn from (length, features) arrays, each with one label."""
        self._check_settings()
        observations = Observations.from_sequences(sequences)
        classes, numbers = _number_classes(labels, len(observations.lengths))
        if len(classes) < 2 and self.trainer != "em":
            raise InputError(
                f"Every label is {classes.tolist()[0]!r}, and discriminative training needs two "
                'classes. Add sequences of another class, or use trainer="em".'
            )
        families = _family_of_each(self.families, observations.values.shape[1])
        check_support(observations.values, families, observations.place)
        structure = Structure(
            Topology(len(classes), int(self.n_states), bool(self.end_state)),
            choose_terms(observations.values, families),
            float(self.variance_floor),
        )
        run = self._best_run(structure, Columns.encode(observations, structure.terms), numbers)

        self._adopt(classes, families, structure, run.point.parameters)
        self.history_, self.stop_reason_ = run.history(), run.stop_reason
        self.n_iter_ = len(self.history_.objective) - 1
        if self.stop_reason_ == "max_iter" and self.tol and self.max_iter:
            warnings.warn(
                f"Training had not converged after {self.max_iter} iterations. "
                "Raise max_iter, tol or prior_strength.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, sequences: Iterable[ArrayLike]) -> NDArray[Any]:
        """(sequences,). The likeliest class."""
        likeliest = self.predict_log_proba(sequences).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, sequences: Iterable[ArrayLike]) -> Floats:
        """(sequences, classes). p(class | sequence)."""
        return np.exp(self.predict_log_proba(sequences))

    def predict_log_proba(self, sequences: Iterable[ArrayLike]) -> Floats:
        """(sequences, classes). log p(class | sequence)."""
        return log_softmax(self.predict_joint_log_proba(sequences), axis=1)

    def predict_joint_log_proba(self, sequences: Iterable[ArrayLike]) -> Floats:
        """(sequences, classes). log p(class, sequence), in the features' own units."""
        return self._likelihood(Observations.from_sequences(sequences)).log_joint(self._parameters)

    def state_posteriors(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike | None = None
    ) -> list[Floats]:
        """(length, states) each. p(state | sequence, class), for its label or predicted class."""
        return self._states(sequences, labels, best_path=False)

    def viterbi_paths(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike | None = None
    ) -> list[Ints]:
        """(length,) each. The likeliest states, from 0, under its label or predicted class."""
        return [path.argmax(axis=1) for path in self._states(sequences, labels, best_path=True)]

    def to_dict(self) -> dict[str, Any]:
        """The fitted model, in a form that JSON can hold."""
        check_is_fitted(self)
        stored = StoredHMM.of(self.classes_, self._families, self._structure, self._parameters)
        return stored.model_dump()

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "HMMClassifier":
        """Undo `to_dict`. The result predicts the same, and has no record of its training."""
        hmm = StoredHMM.model_validate(stored)
        model = cls(
            hmm.n_states,
            families=hmm.families,
            end_state=hmm.end_state,
            variance_floor=hmm.variance_floor,
        )
        model._adopt(np.array(hmm.classes), hmm.families, *hmm.restore())
        return model

    def _adopt(
        self, classes: NDArray[Any], families: list[str], structure: Structure, parameters: Floats
    ) -> None:
        self.classes_, self.n_features_in_ = classes, len(families)
        self._families, self._structure, self._parameters = families, structure, parameters

        named, n_states = structure.unflatten(parameters.copy()), structure.topology.n_states
        self.class_probabilities_ = named.classes
        self.start_probabilities_ = named.starts
        self.transition_probabilities_ = named.moves[..., :n_states]
        self.end_probabilities_ = named.moves[..., n_states:].sum(axis=2)
        self.emissions_: list[dict[str, Floats]] = [{} for _ in families]
        for term, means in zip(structure.terms, named.emissions, strict=True):
            self.emissions_[term.feature].update(term.describe(means))

    def _check_settings(self) -> None:
        if self.trainer not in TRAINERS:
            raise unknown_choice("trainer", self.trainer, TRAINERS)
        for name, (kind, least, greatest) in _RANGES.items():
            value: Any = getattr(self, name)
            if name == "prior_strength" and value is None:
                continue
            if not (issubclass(type(value), kind) and least <= value <= greatest):
                number = "a whole number" if kind is Integral else "a number"
                limit = f"to {greatest:g}" if np.isfinite(greatest) else "upward"
                raise InputError(f"{name} must be {number} from {least:g} {limit}, not {value!r}.")

    def _best_run(self, structure: Structure, data: Columns, labels: Ints) -> Monitor:
        joint = self.trainer == "em"
        strength = self.prior_strength
        if strength is None:
            strength = 0.0 if joint else _DISCRIMINATIVE_PRIOR_STRENGTH
        pooled = pooled_parameters(structure, data, labels)
        prior = ConjugatePrior(structure.space, pooled, strength)
        problem = TrainingProblem(structure, data, labels, prior, self.n_threads)
        random = check_random_state(self.random_state)

        def train(trainer: str, start: Floats, max_iter: int, tol: float) -> Monitor:
            monitor = Monitor(problem, max_iter, tol)
            TRAINERS[trainer](problem, start, monitor)
            return monitor

        def run() -> Monitor:
            start = clustered_parameters(structure, data, labels, pooled, random)
            if not joint:
                start = train("em", start, _WARM_UP_ITERATIONS, 0).point.parameters
            return train(self.trainer, start, self.max_iter, self.tol)

        return max((run() for _ in range(self.n_init)), key=lambda run: run.point.objective)

    def _likelihood(self, observations: Observations) -> Likelihood:
        check_is_fitted(self)
        if (width := observations.values.shape[1]) != self.n_features_in_:
            raise InputError(
                f"The sequences have {width} features, but the model was fitted on "
                f"{self.n_features_in_}. Give the same columns as in training."
            )
        check_support(observations.values, self._families, observations.place)
        data = Columns.encode(observations, self._structure.terms)
        return Likelihood(self._structure, data, n_threads=self.n_threads)

    def _states(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike | None, best_path: bool
    ) -> list[Floats]:
        observations = Observations.from_sequences(sequences)
        likelihood = self._likelihood(observations)
        if labels is None:
            classes = likelihood.log_joint(self._parameters).argmax(axis=1)
        else:
            given, numbers = _number_classes(labels, len(observations.lengths))
            known = pd.Index(self.classes_).get_indexer(given)
            if (known < 0).any():
                unknown = given.tolist()[known.argmin()]
                raise unknown_choice("class", unknown, map(str, self.classes_))
            classes = known[numbers]
        posteriors = likelihood.state_posteriors(self._parameters, best_path)
        own = posteriors[np.arange(len(posteriors)), np.repeat(classes, observations.lengths)]
        return np.split(own, observations.starts[1:])


def _number_classes(labels: ArrayLike, n_sequences: int) -> tuple[NDArray[Any], Ints]:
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
