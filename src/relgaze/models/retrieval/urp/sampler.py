"""Running one chain of the collapsed Gibbs sampler."""

import numpy as np
from numpy.typing import NDArray

from relgaze._core import urp as core
from relgaze.models.retrieval.urp.posterior import Draws
from relgaze.models.retrieval.urp.prior import Hyperparameters, Prior
from relgaze.models.retrieval.urp.ratings import NumberedRatings

MAX_ATTITUDES = 256
SWEEPS_BETWEEN_REFITS = 5
SWEEPS_BETWEEN_DRAWS = 4


class Chain:
    """The attitude behind each rating, with its counts as of the last sweep."""

    def __init__(
        self, ratings: NumberedRatings, prior: Prior, attitudes: NDArray[np.uint8], seed: int
    ) -> None:
        self.ratings, self.prior, self.attitudes, self._seed = ratings, prior, attitudes, seed
        self.user_counts = np.zeros((ratings.n_users, len(prior.shares)))
        self.item_counts = np.zeros_like(prior.of_items)

    @classmethod
    def start(
        cls, ratings: NumberedRatings, hyperparameters: Hyperparameters, seed: int
    ) -> "Chain":
        """Order the attitudes from harsh to lenient, and put each user near their place."""
        prior, random = Prior.initial(ratings, hyperparameters), np.random.RandomState(seed)
        # Whole numbers are summed exactly, so that every platform ranks the users alike.
        sums = np.bincount(ratings.users, ratings.levels, ratings.n_users)
        leniency = (sums + ratings.levels.mean()) / (
            np.bincount(ratings.users, minlength=ratings.n_users) + 1
        )
        place = np.argsort(np.argsort(leniency[ratings.users], kind="stable")) / len(ratings)
        n_attitudes = hyperparameters.n_attitudes
        near = place * n_attitudes + random.uniform(-1, 1, len(ratings))
        return cls(ratings, prior, np.clip(near, 0, n_attitudes - 1).astype(np.uint8), seed)

    def sweep(self, n_sweeps: int) -> None:
        """Draw every rating's attitude again, `n_sweeps` times."""
        self._seed = core.sweep(
            (self.ratings.users, self.ratings.items, self.ratings.levels),
            (self.prior.of_users, self.prior.of_items),
            n_sweeps,
            self._seed,
            self.attitudes,
            (self.user_counts, self.item_counts),
        )

    def burn_in(self, n_sweeps: int) -> None:
        """Sweep, and fit the priors' centres on the way, by stochastic EM."""
        self.sweep(0)
        for done in range(0, n_sweeps, SWEEPS_BETWEEN_REFITS):
            self.prior = self.prior.refitted(self.user_counts, self.item_counts)
            self.sweep(min(SWEEPS_BETWEEN_REFITS, n_sweeps - done))

    def draw(self, n_draws: int) -> Draws:
        """Sample the posterior under the prior as it stands."""
        kept = np.empty((n_draws, len(self.ratings)), np.uint8)
        for attitudes in kept:
            self.sweep(SWEEPS_BETWEEN_DRAWS)
            attitudes[:] = self.attitudes
        return Draws(self.ratings, self.prior, kept)


def sample(
    ratings: NumberedRatings,
    hyperparameters: Hyperparameters,
    n_burn_in: int,
    n_draws: int,
    seed: int,
) -> Draws:
    """Run a chain from its start."""
    chain = Chain.start(ratings, hyperparameters, seed)
    chain.burn_in(n_burn_in)
    return chain.draw(n_draws if hyperparameters.n_attitudes > 1 else 1)
