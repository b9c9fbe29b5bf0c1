"""The scikit-learn estimator that averages class-conditional HMMs over a posterior."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted, check_random_state

from relgaze.data.arrays import Floats
from relgaze.errors import InputError, unknown_choice
from relgaze.models.base import StoredFields, stored_array
from relgaze.models.hmm.estimator import HMMEstimator, Training
from relgaze.models.hmm.observations import Observations
from relgaze.models.hmm.storage import StoredHMM
from relgaze.models.samplers import Posterior, Sampler
from relgaze.models.samplers.averaging import (
    DIAGNOSED_EXAMPLES,
    SAMPLING_RANGES,
    chosen_sampler,
    credible_intervals,
    diagnose_and_warn,
    sample_from_modes,
    spread,
)
from relgaze.models.samplers.coordinates import Coordinates

# Posterior: its criterion, and the trainer that finds its modes.
_POSTERIORS: dict[str, tuple[Literal["joint", "conditional"], str]] = {
    "discriminative": ("conditional", "dem"),
    "joint": ("joint", "em"),
}
_MODE_ITERATIONS, _MODE_TOLERANCE = 100, 1e-5
_SEQUENCES_AT_ONCE = 4096
# Far finer than any posterior's width, and half the size in a model file.
_DECIMALS = 5


class _StoredPosterior(StoredFields):
    """A posterior in a model file: `draws` are positions in the `Coordinates` of the `mode`."""

    posterior: Literal["discriminative", "joint"]
    mode: StoredHMM
    draws: list[list[float]] = Field(min_length=1)


class BayesianHMMClassifier(HMMEstimator):
    """Classifies sequences as `HMMClassifier` does, but averages over draws from a posterior.

    Args:
        n_states, families, end_state, variance_floor: as in `HMMClassifier`.
        posterior: `"discriminative"` is the prior times the conditional likelihood of the labels.
            `"joint"` is the ordinary one.
        sampler: `"hmc"` (no-U-turn), or `"metropolis"`, which needs a `thin` of tens or hundreds.
            Or a sampler with settings of its own, such as `NoUTurn(target_acceptance=0.99)`.
        prior_strength: pseudo-observations that draw each distribution toward the pooled data's.
        n_chains: chains, each from its own trained start.
        n_draws: draws from each chain, after `n_warmup` that tune the sampler and are dropped.
        thin: iterations for each draw.
        n_kept: the most draws that predictions average over, spread evenly over all chains.
        n_init: random starts for each chain, which begins from the best.
        n_threads: chains run at once, and threads in a prediction. No result depends on it.
        random_state: seeds the starts and the chains.

    Attributes:
        classes_: (classes,). The labels, sorted.
        chains_: every draw, with its log density, and what the sampler did.
        diagnostics_: the worst R-hat and effective sample sizes, of the log density and the class
            probabilities of up to 100 training sequences, which states' labels do not affect.

    Example:
        >>> from relgaze.models import BayesianHMMClassifier
        >>> random = np.random.default_rng(0)
        >>> sequences = [random.normal(mean, 1, (8, 1)) for mean in [0, 1] * 20]
        >>> model = BayesianHMMClassifier(1, "joint", n_chains=2, n_draws=300, random_state=0)
        >>> model.fit(sequences, ["I", "R"] * 20).predict([[[-1], [0]], [[1], [2]]]).tolist()
        ['I', 'R']
    """

    def __init__(
        self,
        n_states: int = 2,
        posterior: str = "discriminative",
        sampler: str | Sampler = "hmc",
        *,
        families: str | Sequence[str] = "gaussian",
        end_state: bool = False,
        prior_strength: float = 10.0,
        variance_floor: float = 1e-3,
        n_chains: int = 4,
        n_draws: int = 500,
        n_warmup: int = 200,
        thin: int = 1,
        n_kept: int = 1000,
        n_init: int = 3,
        n_threads: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_states = n_states
        self.posterior = posterior
        self.sampler = sampler
        self.families = families
        self.end_state = end_state
        self.prior_strength = prior_strength
        self.variance_floor = variance_floor
        self.n_chains = n_chains
        self.n_draws = n_draws
        self.n_warmup = n_warmup
        self.thin = thin
        self.n_kept = n_kept
        self.n_init = n_init
        self.n_threads = n_threads
        self.random_state = random_state

    def fit(self, sequences: Iterable[ArrayLike], labels: ArrayLike) -> "BayesianHMMClassifier":
        """Sample, given (length, features) arrays with one label each. Warns if it did not mix."""
        self._check_settings()
        criterion, trainer = _POSTERIORS[self.posterior]
        given = self._training_set(
            sequences, labels, None if criterion == "joint" else 'posterior="joint"'
        )
        training = Training(given, self.prior_strength)
        posterior = Posterior(training.problem, criterion)
        if not posterior.coordinates.n_dimensions:
            raise InputError(
                "One class with one state and constant features has no parameter to sample. "
                "Add sequences that differ."
            )
        random = check_random_state(self.random_state)
        # Each chain searches alone, so that their agreement means something.
        modes = [
            training.spliced_mode(trainer, self.n_init, _MODE_ITERATIONS, _MODE_TOLERANCE, random)
            for _ in range(self.n_chains)
        ]
        self.chains_ = sample_from_modes(posterior, modes, self, random)

        self._adopt_structure(given.classes, given.families, given.structure)
        self._mode = max(modes, key=lambda mode: mode.objective).parameters
        positions = np.concatenate(self.chains_.positions)
        self._positions = positions[spread(len(positions), self.n_kept)].round(_DECIMALS)
        self._draws = self._parameters_at(self._positions)
        self._diagnose(given.observations, self._parameters_at(positions))
        return self

    def predict(self, sequences: Iterable[ArrayLike]) -> NDArray[Any]:
        """Predict the likeliest class of each sequence, with shape (sequences,)."""
        likeliest = self.predict_proba(sequences).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, sequences: Iterable[ArrayLike]) -> Floats:
        """Return the posterior mean of p(class | sequence), with shape (sequences, classes)."""
        return np.concatenate([part.mean(axis=0) for part in self._in_parts(sequences)])

    def predict_intervals(
        self, sequences: Iterable[ArrayLike], level: float = 0.95
    ) -> tuple[Floats, Floats]:
        """Return the low and high ends of equal-tailed intervals for p(class | sequence).

        Each is (sequences, classes).
        """
        return credible_intervals(self._in_parts(sequences), level)

    def predict_draws(self, sequences: Iterable[ArrayLike]) -> Floats:
        """Return p(class | sequence) under each draw.

        The shape is (kept draws, sequences, classes).
        """
        return np.hstack(list(self._in_parts(sequences)))

    def to_dict(self) -> dict[str, Any]:
        """Return the kept draws, in a form that JSON can hold."""
        check_is_fitted(self)
        mode = StoredHMM.of(self.classes_, self._families, self._structure, self._mode)
        draws = self._positions.tolist()
        return {"posterior": self.posterior, "mode": mode.model_dump(), "draws": draws}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "BayesianHMMClassifier":
        """Rebuild a model from `to_dict`. It predicts the same, and has no record of its chains."""
        contents = _StoredPosterior.model_validate(stored)
        hmm = contents.mode
        model = cls(
            hmm.n_states,
            contents.posterior,
            families=hmm.families,
            end_state=hmm.end_state,
            variance_floor=hmm.variance_floor,
        )
        structure, model._mode = hmm.restore()
        model._adopt_structure(np.array(hmm.classes), hmm.families, structure)
        shape = (len(contents.draws), Coordinates(structure.space).n_dimensions)
        model._positions = stored_array("draws", contents.draws, shape)
        model._draws = model._parameters_at(model._positions)
        return model

    def _check_settings(self) -> None:
        if self.posterior not in _POSTERIORS:
            raise unknown_choice("posterior", self.posterior, _POSTERIORS)
        chosen_sampler(self.sampler)
        self._check_ranges(SAMPLING_RANGES)

    def _parameters_at(self, positions: Floats) -> list[Floats]:
        space, draws = self._structure.space, []
        coordinates = Coordinates(space)
        for position in positions:
            means = coordinates.means(position) if np.abs(position).max() < 1e30 else None
            if means is None or not space.is_valid(means).all():
                raise InputError("draws must lie within the limits of their distributions")
            draws.append(means)
        return draws

    def _diagnose(self, observations: Observations, draws: list[Floats]) -> None:
        watched = observations.take(spread(len(observations.lengths), DIAGNOSED_EXAMPLES))
        self.diagnostics_ = diagnose_and_warn(self.chains_, self._probabilities(watched, draws))

    def _in_parts(self, sequences: Iterable[ArrayLike]) -> Iterator[Floats]:
        """Yield `predict_draws` for some sequences at a time, since a study's would fill memory."""
        observations = self._observations(sequences)
        numbers = np.arange(len(observations.lengths))
        for part in np.split(numbers, numbers[_SEQUENCES_AT_ONCE::_SEQUENCES_AT_ONCE]):
            yield self._probabilities(observations.take(part), self._draws)

    def _probabilities(self, observations: Observations, draws: list[Floats]) -> Floats:
        likelihood = self._likelihood(observations)
        return softmax(np.array([likelihood.log_joint(draw) for draw in draws]), axis=2)
