"""The named models `hmm-posterior` and `dhmm-posterior`: `hmm` and `dhmm`, averaged over draws."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.hmm.bayesian import BayesianHMMClassifier
from relgaze.models.hmm.relevance import DiscriminativeHMM, JointHMM, training_sequences
from relgaze.models.samplers import NoUTurn

if TYPE_CHECKING:
    from typing_extensions import Self

# `hmm` has no prior, and a posterior needs one.
_LEAST_PRIOR_STRENGTH = 1.0
# For each chain. The joint posterior has many modes, and most have next to no mass.
_STARTS = {"joint": 12, "discriminative": 3}
_SHARED_SETTINGS = ("n_states", "families", "end_state", "variance_floor", "n_threads")


class JointPosterior(JointHMM):
    """The model of `hmm`, with predictions averaged over the ordinary posterior."""

    # The depth bounds a fit at about 14,000 passes, however awkward the posterior.
    sampling: ClassVar[Mapping[str, Any]] = {
        "sampler": NoUTurn(max_depth=4),
        "n_draws": 150,
        "n_warmup": 60,
        "n_kept": 200,
    }

    def estimator(self, batch: SequenceBatch) -> BayesianHMMClassifier:
        """Return an unfitted estimator with the structure and prior of the point estimate.

        That estimate is fitted first.
        """
        point = super().fit(batch).classifier_.get_params()
        posterior = "joint" if point["trainer"] == "em" else "discriminative"
        return BayesianHMMClassifier(
            posterior=posterior,
            prior_strength=max(point["prior_strength"], _LEAST_PRIOR_STRENGTH),
            random_state=self.random_state,
            **{name: point[name] for name in _SHARED_SETTINGS},
            **{"n_init": _STARTS[posterior], **self.sampling},
        )

    def fit(self, batch: SequenceBatch) -> Self:
        self.posterior_ = self.estimator(batch)
        batch = training_sequences(batch)
        with warnings.catch_warnings():
            # Its remedies are settings, which a named model does not have.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.posterior_.fit(self._sequences(batch), batch.index["label"].to_numpy(str))
        if not (diagnostics := self.posterior_.diagnostics_).mixed:
            warnings.warn(
                f"{diagnostics.verdict} Try another --seed, or run longer chains with "
                "relgaze.models.BayesianHMMClassifier.",
                InputWarning,
                stacklevel=2,
            )
        return self

    def predict_intervals(self, batch: SequenceBatch) -> tuple[Floats, Floats]:
        """Return the low and high ends of each probability's 95% credible interval.

        Each is (sequences, classes).

        The draws say nothing of an empty sequence, whose interval is from 0 to 1.
        """
        shape, is_visited = (len(batch), len(self.classes_)), batch.lengths > 0
        low, high = np.zeros(shape), np.ones(shape)
        if sequences := self._sequences(batch.visited()):
            low[is_visited], high[is_visited] = self.posterior_.predict_intervals(sequences)
        return low, high

    def training_summary(self) -> dict[str, Any]:
        model = self.posterior_
        return {
            "posterior": model.posterior,
            "prior_strength": model.prior_strength,
            "chains": model.n_chains,
            "draws": model.n_chains * model.n_draws,
            "draws_kept": min(model.n_chains * model.n_draws, model.n_kept),
            "passes": model.chains_.passes,
            **asdict(model.diagnostics_),
            "mixed": model.diagnostics_.mixed,
            "acceptance": model.chains_.acceptance.tolist(),
            "step_size": model.chains_.step_size.tolist(),
        }

    def _probabilities(self, sequences: list[Floats]) -> Floats:
        return self.posterior_.predict_proba(sequences)

    def _store(self) -> dict[str, Any]:
        return self.posterior_.to_dict()

    def _restore(self, stored: Mapping[str, Any]) -> None:
        self.posterior_ = BayesianHMMClassifier.from_dict(stored)
        super()._restore(stored["mode"])


class DiscriminativePosterior(JointPosterior, DiscriminativeHMM):
    """`dhmm`'s model under the discriminative posterior, with the prior that `dhmm` chooses."""
