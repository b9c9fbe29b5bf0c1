"""The scikit-learn estimator for class-conditional HMMs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn.utils.validation import check_is_fitted, check_random_state

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import unknown_choice
from relgaze.models.hmm.estimator import HMMEstimator, Training, number_classes
from relgaze.models.hmm.storage import StoredHMM
from relgaze.models.hmm.structure import Structure
from relgaze.models.trainers import PRIOR_RANGE, TRAINERS, TRAINING_RANGES

_DISCRIMINATIVE_PRIOR_STRENGTH = 1.0


class HMMClassifier(HMMEstimator):
    """Classifies sequences, with one hidden Markov model for each class.

    A sample is a (length, features) array. NaN is a missing value, which is integrated out.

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

    Example:
        >>> from relgaze.models import HMMClassifier
        >>> random = np.random.default_rng(0)
        >>> sequences = [random.normal(mean, 1, (8, 1)) for mean in [0, 1] * 20]
        >>> model = HMMClassifier(n_states=2, random_state=0).fit(sequences, ["I", "R"] * 20)
        >>> model.predict([random.normal(mean, 1, (30, 1)) for mean in [1, 0]]).tolist()
        ['R', 'I']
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
        """Train an HMM for each class, and return this estimator.

        Args:
            sequences: (length, features) arrays, in which NaN is missing.
            labels: (sequences,). The class of each.

        Example:
            >>> from relgaze.models import HMMClassifier
            >>> sequences = [[[1], [2], [3]], [[3], [4], [5]]]
            >>> model = HMMClassifier(1, "em").fit(sequences, ["I", "R"])
            >>> model.classes_.tolist()
            ['I', 'R']
        """
        if self.trainer not in TRAINERS:
            raise unknown_choice("trainer", self.trainer, TRAINERS)
        joint, strength = self.trainer == "em", self.prior_strength
        self._check_ranges({**TRAINING_RANGES, **({} if strength is None else PRIOR_RANGE)})
        if strength is None:
            strength = 0.0 if joint else _DISCRIMINATIVE_PRIOR_STRENGTH
        given = self._training_set(sequences, labels, None if joint else 'trainer="em"')
        training = Training(given, strength, self.n_threads)
        random = check_random_state(self.random_state)
        run = training.best_run(self.trainer, self.n_init, self.max_iter, self.tol, random)

        self._adopt(given.classes, given.families, given.structure, run.point.parameters)
        self.history_, self.stop_reason_ = run.history(), run.stop_reason
        self.n_iter_ = len(self.history_.objective) - 1
        run.warn_if_cut_short()
        return self

    def predict(self, sequences: Iterable[ArrayLike]) -> NDArray[Any]:
        """Predict the likeliest class of each sequence, with shape (sequences,).

        Args:
            sequences: (length, features) arrays, in which NaN is missing.

        Example:
            >>> from relgaze.models import HMMClassifier
            >>> sequences = [[[1], [2], [3]], [[3], [4], [5]]]
            >>> model = HMMClassifier(1, "em").fit(sequences, ["I", "R"])
            >>> model.predict([[[4], [5]], [[2]]]).tolist()
            ['R', 'I']
        """
        likeliest = self.predict_log_proba(sequences).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, sequences: Iterable[ArrayLike]) -> Floats:
        """Return p(class | sequence) as (sequences, classes), in the order of `classes_`.

        Args:
            sequences: (length, features) arrays, in which NaN is missing.

        Example:
            >>> from relgaze.models import HMMClassifier
            >>> sequences = [[[1], [2], [3]], [[3], [4], [5]]]
            >>> model = HMMClassifier(1, "em").fit(sequences, ["I", "R"])
            >>> model.predict_proba([[[3]], [[4]]]).round(2).tolist()
            [[0.5, 0.5], [0.05, 0.95]]
        """
        return np.exp(self.predict_log_proba(sequences))

    def predict_log_proba(self, sequences: Iterable[ArrayLike]) -> Floats:
        """Return log p(class | sequence), with shape (sequences, classes)."""
        return log_softmax(self.predict_joint_log_proba(sequences), axis=1)

    def predict_joint_log_proba(self, sequences: Iterable[ArrayLike]) -> Floats:
        """Return log p(class, sequence), in the features' own units.

        The shape is (sequences, classes).
        """
        return self._likelihood(self._observations(sequences)).log_joint(self._parameters)

    def state_posteriors(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike | None = None
    ) -> list[Floats]:
        """Return p(state | sequence, class) for each sequence, as (length, states).

        The class is the sequence's label, or else the predicted one.
        """
        return self._states(sequences, labels, best_path=False)

    def viterbi_paths(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike | None = None
    ) -> list[Ints]:
        """Return each sequence's (length,) likeliest states, counted from 0.

        The class is the sequence's label, or else the predicted one.
        """
        return [path.argmax(axis=1) for path in self._states(sequences, labels, best_path=True)]

    def to_dict(self) -> dict[str, Any]:
        """Return the fitted model, in a form that JSON can hold."""
        check_is_fitted(self)
        stored = StoredHMM.of(self.classes_, self._families, self._structure, self._parameters)
        return stored.model_dump()

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "HMMClassifier":
        """Rebuild a model from `to_dict`.

        It predicts the same, and has no record of its training.
        """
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
        self._adopt_structure(classes, families, structure)
        self._parameters = parameters

        named, n_states = structure.unflatten(parameters.copy()), structure.topology.n_states
        self.class_probabilities_ = named.classes
        self.start_probabilities_ = named.starts
        self.transition_probabilities_ = named.moves[..., :n_states]
        self.end_probabilities_ = named.moves[..., n_states:].sum(axis=2)
        self.emissions_ = structure.describe(named.emissions, len(families))

    def _states(
        self, sequences: Iterable[ArrayLike], labels: ArrayLike | None, best_path: bool
    ) -> list[Floats]:
        observations = self._observations(sequences)
        likelihood = self._likelihood(observations)
        if labels is None:
            classes = likelihood.log_joint(self._parameters).argmax(axis=1)
        else:
            given, numbers = number_classes(labels, len(observations.lengths))
            known = pd.Index(self.classes_).get_indexer(given)
            if (known < 0).any():
                unknown = given.tolist()[known.argmin()]
                raise unknown_choice("class", unknown, map(str, self.classes_))
            classes = known[numbers]
        posteriors = likelihood.state_posteriors(self._parameters, best_path)
        own = posteriors[np.arange(len(posteriors)), np.repeat(classes, observations.lengths)]
        return np.split(own, observations.starts[1:])
