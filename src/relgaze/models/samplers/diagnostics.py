"""Whether chains have mixed: rank-normalised split R-hat, and effective sample sizes.

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as in Stan
and ArviZ. Draws are (chains, draws, ...), with at least `LEAST_DRAWS`, and results are (...).
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import ndtri
from scipy.stats import rankdata

from relgaze.data.arrays import Floats
from relgaze.models.samplers.chains import Chains

LEAST_DRAWS = 8
# These are limits for the worst of hundreds of quantities, which passes 1.01 by chance alone.
GREATEST_R_HAT = 1.05
LEAST_EFFECTIVE_SIZE = 100

_STUCK_R_HAT = 1e3  # For chains that never move. JSON cannot hold infinity.


@dataclass(frozen=True)
class Diagnostics:
    """The worst value of each statistic, over the quantities that were diagnosed."""

    r_hat: float
    bulk_ess: float
    tail_ess: float
    divergences: int

    @property
    def faults(self) -> list[str]:
        """Say why the draws should not be trusted.

        The list is empty if there is no sign of that.
        """
        size = min(self.bulk_ess, self.tail_ess)
        checks = {
            f"R-hat is {self.r_hat:.3f}, over {GREATEST_R_HAT}": self.r_hat > GREATEST_R_HAT,
            f"the effective sample size is {int(size)}, under {LEAST_EFFECTIVE_SIZE}": (
                size < LEAST_EFFECTIVE_SIZE
            ),
            f"{self.divergences} of the trajectories diverged": self.divergences > 0,
        }
        return [fault for fault, found in checks.items() if found]

    @property
    def mixed(self) -> bool:
        return not self.faults

    @property
    def verdict(self) -> str:
        """Tell a user, in words, whether the chains have mixed."""
        if self.mixed:
            return "The chains agree."
        return (
            f"The chains have not mixed: {', and '.join(self.faults)}. "
            "Probabilities are rough, and intervals may be too narrow."
        )


def diagnose(chains: Chains, quantities: Floats) -> Diagnostics:
    """Judge whether chains have mixed, by the worst of the log density and some quantities.

    Args:
        chains: the result of `sample`.
        quantities: (chains, draws, ...), computed from each draw. Give what the data identify.
            Where hidden states can swap labels, parameters differ between chains that agree on
            every prediction.

    Example:
        >>> from relgaze.models.samplers import NoUTurn, diagnose, sample
        >>> def normal(position):
        ...     return -0.5 * position @ position, -position
        >>> chains = sample(normal, np.zeros((2, 1)), NoUTurn(), n_draws=500, n_warmup=100)
        >>> diagnose(chains, chains.positions).r_hat < 1.05
        True
    """
    draws = np.dstack([chains.log_density, quantities.reshape(*chains.log_density.shape, -1)])
    return Diagnostics(
        float(r_hat(draws).max()),
        float(bulk_ess(draws).min()),
        float(tail_ess(draws).min()),
        chains.divergences,
    )


def r_hat(draws: Floats) -> Floats:
    """Return R-hat, which is near 1 if all half chains agree in location and spread.

    It is 1 for a constant.
    """
    halves = _split(draws)
    folded = np.abs(halves - np.median(halves, axis=(0, 1)))
    return np.maximum(_r_hat(_normal_scores(halves)), _r_hat(_normal_scores(folded)))


def bulk_ess(draws: Floats) -> Floats:
    """Estimate how many independent draws would place the centre of the distribution as well."""
    return effective_size(_normal_scores(_split(draws)))


def tail_ess(draws: Floats) -> Floats:
    """Estimate how many independent draws would place the 5% and 95% quantiles as well.

    The worse of the two is returned.
    """
    quantiles = np.quantile(draws, [0.05, 0.95], axis=(0, 1))
    return np.minimum(*(effective_size(_split(1.0 * (draws <= q))) for q in quantiles))


def effective_size(draws: Floats) -> Floats:
    """Estimate how many independent draws would place the mean as well as these chains.

    There must be two or more. The method is Geyer's initial monotone sequence.
    """
    n_chains, n = draws.shape[:2]
    padded = next_fast_len(2 * n)
    spectrum = rfft(draws - draws.mean(axis=1, keepdims=True), padded, axis=1)
    covariances = irfft((np.abs(spectrum) ** 2).mean(axis=0), padded, axis=0)[:n] / n
    within, total = _variances(draws)
    varies = np.ptp(draws, axis=(0, 1)) > 0
    correlations = 1 - (within - covariances) / np.where(varies, total, 1)
    correlations[0] = 1

    # Sums of adjacent lags are positive and falling in truth. From where they are not, it is noise.
    n_pairs = (n - 1) // 2
    even, odd = correlations[: 2 * n_pairs : 2], correlations[1 : 2 * n_pairs : 2]
    pairs = np.minimum.accumulate(even + odd, axis=0)[:-1].clip(0)
    next_even = np.take_along_axis(even, (pairs > 0).sum(axis=0, keepdims=True), axis=0)[0]
    time = 2 * pairs.sum(axis=0) - 1 + next_even.clip(0)
    size = n_chains * n
    return np.where(varies, size / np.maximum(time, 1 / np.log10(size)), size)


def _split(draws: Floats) -> Floats:
    """Treat each chain's halves as two chains, so that a drift looks like a disagreement."""
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _normal_scores(draws: Floats) -> Floats:
    pooled = draws.reshape(-1, *draws.shape[2:])
    return ndtri((rankdata(pooled, axis=0) - 3 / 8) / (len(pooled) + 1 / 4)).reshape(draws.shape)


def _variances(draws: Floats) -> tuple[Floats, Floats]:
    """Return the variance within chains, and the target's as estimated with their distances."""
    n = draws.shape[1]
    within = draws.var(axis=1, ddof=1).mean(axis=0)
    return within, within * (n - 1) / n + draws.mean(axis=1).var(axis=0, ddof=1)


def _r_hat(draws: Floats) -> Floats:
    within, total = _variances(draws)
    varies = np.ptp(draws, axis=(0, 1)) > 0
    least = np.where(varies, total / _STUCK_R_HAT**2, 1)
    return np.where(varies, np.sqrt(total / np.maximum(within, least)), 1)
