"""What classifiers that average over a posterior share: settings, starts, checks and intervals."""

import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError, unknown_choice
from relgaze.models.samplers.chains import SAMPLERS, Chains, Sampler
from relgaze.models.samplers.diagnostics import LEAST_DRAWS, Diagnostics, diagnose
from relgaze.models.samplers.posterior import Posterior
from relgaze.models.setting_ranges import Ranges
from relgaze.models.trainers.problem import Point

CHAIN_RANGES: Ranges = {
    "n_chains": (Integral, 1, np.inf),
    "n_draws": (Integral, LEAST_DRAWS, np.inf),
    "n_warmup": (Integral, 0, np.inf),
    "thin": (Integral, 1, np.inf),
}
SAMPLING_RANGES: Ranges = {
    "prior_strength": (Real, 1e-3, 1e12),
    **CHAIN_RANGES,
    "n_kept": (Integral, 1, np.inf),
}
DIAGNOSED_EXAMPLES = 100

# Nats under the best mode. A chain would stay there, and count as much as one where the mass is.
_NEGLIGIBLE_MODE = 20.0
_REMEDY = (
    "If R-hat stays high, the chains are in different modes: raise n_init or prior_strength, or "
    "use a smaller model. Against divergences, use sampler=NoUTurn(target_acceptance=0.99)."
)


class SamplingSettings(Protocol):
    """An estimator with `chains.sample`'s options among its settings."""

    sampler: Any
    n_draws: int
    n_warmup: int
    thin: int
    n_threads: int


def chosen_sampler(sampler: str | Sampler) -> Sampler:
    """Return the sampler of that name, or the one given."""
    if isinstance(sampler, Sampler):
        return sampler
    if sampler not in SAMPLERS:
        raise unknown_choice("sampler", sampler, SAMPLERS)
    return SAMPLERS[sampler]


def sample_from_modes(
    posterior: Posterior,
    modes: Sequence[Point],
    settings: SamplingSettings,
    random: np.random.RandomState,
) -> Chains:
    """Run one chain from each mode, or from the best in place of one that has next to no mass."""
    best = max(modes, key=lambda mode: mode.objective)
    lowest = best.objective - _NEGLIGIBLE_MODE
    return posterior.sample(
        [(mode if mode.objective > lowest else best).parameters for mode in modes],
        chosen_sampler(settings.sampler),
        n_draws=settings.n_draws,
        n_warmup=settings.n_warmup,
        thin=settings.thin,
        seed=random.randint(2**31 - 1),
        n_threads=settings.n_threads,
    )


def diagnose_and_warn(chains: Chains, quantities: Floats, remedy: str = _REMEDY) -> Diagnostics:
    """Judge (all draws, ...) `quantities`. From a method that `fit` calls, warn `fit`'s caller.

    Args:
        remedy: what to try besides longer chains, in the estimator's own settings.
    """
    diagnostics = diagnose(chains, quantities)
    if not diagnostics.mixed:
        warnings.warn(
            f"{diagnostics.verdict} Raise n_draws, n_warmup or thin. {remedy}",
            ConvergenceWarning,
            stacklevel=4,
        )
    return diagnostics


def credible_intervals(parts: Iterable[Floats], level: float) -> tuple[Floats, Floats]:
    """Return the low and high ends of equal-tailed intervals.

    Each of `parts` is (draws, some examples, classes).
    """
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    tails = [(1 - level) / 2, (1 + level) / 2]
    low, high = np.hstack([np.quantile(part, tails, axis=0) for part in parts])
    return low, high


def spread(total: int, most: int) -> Ints:
    """Return up to `most` numbers under `total`, evenly spaced."""
    count = min(total, most)
    return np.arange(count) * total // count
