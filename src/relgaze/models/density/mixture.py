"""A mixture for each class (thesis equation 2.25): an HMM on sequences of one row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.utils import Tags

from relgaze.data.arrays import Floats
from relgaze.models.density.estimator import Density, DensityClassifier, Search
from relgaze.models.density.input_checks import LabelledRows, warn_of_scarce_classes
from relgaze.models.hmm.estimator import SHARED_RANGES, STATES_RANGE, Training, TrainingSet
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.likelihood import HMMLikelihood
from relgaze.models.hmm.observations import Columns, Observations
from relgaze.models.hmm.structure import Structure
from relgaze.models.samplers import Sampler
from relgaze.models.setting_ranges import check_ranges
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Point


@dataclass(frozen=True, eq=False)
class Mixtures:
    """The `Density` whose components are an HMM's states, and their weights its start."""

    structure: Structure
    n_features: int
    n_threads: int

    def log_joint(self, values: Floats) -> Callable[[Floats], Floats]:
        data = Columns.encode(_as_sequences(values), self.structure.terms)
        return HMMLikelihood(self.structure, data, n_threads=self.n_threads).log_joint

    def describe(self, parameters: Floats) -> dict[str, Any]:
        named = self.structure.unflatten(parameters.copy())
        return {
            "class_probabilities": named.classes,
            "component_probabilities": named.starts,
            "emissions": self.structure.describe(named.emissions, self.n_features),
        }


class MixtureSearch:
    """The HMM's own training, as a `Search`."""

    def __init__(
        self, settings: DensityClassifier, given: LabelledRows, structure: Structure, n_init: int
    ) -> None:
        sequences = _as_sequences(given.values)
        self._training = Training(
            TrainingSet(given.classes, given.families, structure, sequences, given.labels),
            settings.prior_strength,
            # With a sampler, the threads run chains instead.
            settings.n_threads if settings.sampler is None else 1,
        )
        self.problem = self._training.problem
        self._n_init, self._max_iter, self._tol = n_init, settings.max_iter, settings.tol

    def run(self, trainer: str, random: np.random.RandomState) -> Monitor:
        return self._training.best_run(trainer, self._n_init, self._max_iter, self._tol, random)

    def mode(self, trainer: str, random: np.random.RandomState) -> Point:
        return self._training.spliced_mode(trainer, self._n_init, self._max_iter, self._tol, random)


class IndependentFeatures(DensityClassifier):
    """The base of classifiers whose features are independent within a component."""

    families: str | Sequence[str]
    variance_floor: float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _feature_families(self) -> str | Sequence[str]:
        return self.families

    def _structure(self, given: LabelledRows, n_components: int) -> Structure:
        check_ranges(self, {"variance_floor": SHARED_RANGES["variance_floor"]})
        warn_of_scarce_classes(given, n_components)
        topology = Topology(len(given.classes), n_components, end_state=False)
        return Structure(topology, given.terms, float(self.variance_floor))


class MixtureClassifier(IndependentFeatures):
    """Classifies rows by a mixture for each class, with independent features in each component.

    NaN is a missing value, which is integrated out.

    Args:
        criterion: `"conditional"` raises the likelihood of the labels given the rows, and `"joint"`
            that of both.
        sampler: None for a point estimate. `"hmc"`, `"metropolis"` or a `Sampler` averages the
            predictions over draws from the posterior.
        trainer: as in `HMMClassifier`. None means `"dem"`, or `"em"` for the joint likelihood.
        prior_strength, max_iter, tol: as in `HMMClassifier`.
        n_chains, n_draws, n_warmup, thin, n_kept, n_threads: as in `BayesianHMMClassifier`.
        random_state: seeds the starts and the chains.
        n_components: in each class.
        families, variance_floor: as in `HMMClassifier`.
        n_init: random starts, for the estimate or for each chain.

    Attributes:
        component_probabilities_: (classes, components).
        emissions_: for each feature, its (classes, components, ...) parameters by name.

    Example:
        >>> from relgaze.models import MixtureClassifier
        >>> y = np.repeat([0, 1], 50)
        >>> X = np.random.default_rng(0).normal(y[:, None], 1, (100, 2))
        >>> model = MixtureClassifier("joint", n_components=2, random_state=0).fit(X, y)
        >>> model.predict([[-1, 0], [1, 2]]).tolist()
        [0, 1]
    """

    def __init__(
        self,
        criterion: Literal["conditional", "joint"] = "conditional",
        sampler: str | Sampler | None = None,
        *,
        n_components: int = 2,
        families: str | Sequence[str] = "gaussian",
        trainer: str | None = None,
        prior_strength: float = 1.0,
        variance_floor: float = 1e-3,
        max_iter: int = 500,
        tol: float = 1e-5,
        n_init: int = 3,
        n_chains: int = 4,
        n_draws: int = 500,
        n_warmup: int = 200,
        thin: int = 1,
        n_kept: int = 1000,
        n_threads: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            criterion,
            sampler,
            trainer=trainer,
            prior_strength=prior_strength,
            max_iter=max_iter,
            tol=tol,
            n_chains=n_chains,
            n_draws=n_draws,
            n_warmup=n_warmup,
            thin=thin,
            n_kept=n_kept,
            n_threads=n_threads,
            random_state=random_state,
        )
        self.families = families
        self.variance_floor = variance_floor
        self.n_components = n_components
        self.n_init = n_init

    def _prepare(self, given: LabelledRows) -> tuple[Density, Search]:
        check_ranges(self, {"n_components": STATES_RANGE, **SHARED_RANGES})
        structure = self._structure(given, int(self.n_components))
        density = Mixtures(structure, len(given.families), self.n_threads)
        return density, MixtureSearch(self, given, structure, self.n_init)


def _as_sequences(values: Floats) -> Observations:
    return Observations(values, np.ones(len(values), np.int64))
