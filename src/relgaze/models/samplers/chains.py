"""Several seeded chains of a sampler: their start, their warm-up and their draws."""

import math
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from threading import Event
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from threadpoolctl import threadpool_limits

from relgaze.data.arrays import Floats
from relgaze.errors import InputError
from relgaze.models.samplers.density import LogDensity, Move, State, state_at
from relgaze.models.samplers.metric import Metric, laplace_approximation
from relgaze.models.samplers.metropolis import Metropolis
from relgaze.models.samplers.nuts import NoUTurn

# The windows of the warm-up, as shares of it. The metric is renewed after all but the outer two.
_WINDOW_EDGES = (0, 0.1, 0.25, 0.45, 0.75, 1)
_LEAST_DRAWS_FOR_METRIC = 10


@runtime_checkable
class Sampler(Protocol):
    """A move that leaves the target unchanged, and the acceptance that its step is tuned to."""

    @property
    def target_acceptance(self) -> float: ...

    def first_step_size(self, n_dimensions: int) -> float:
        """Return the step size that would suit a standard Gaussian."""

    def move(
        self,
        density: LogDensity,
        state: State,
        metric: Metric,
        step_size: float,
        random: np.random.Generator,
    ) -> Move: ...


SAMPLERS: dict[str, Sampler] = {"hmc": NoUTurn(), "metropolis": Metropolis()}


@dataclass(frozen=True, eq=False)
class Chains:
    """The draws that several Markov chains made after their warm-up.

    Attributes:
        positions: (chains, draws, dimensions).
        log_density: (chains, draws).
        acceptance: (chains,). The mean probability of accepting.
        step_size: (chains,).
        divergences: iterations after the warm-up whose trajectory diverged. Metropolis has none.
        passes: evaluations of the density, with those of the start and the warm-up.
    """

    positions: Floats
    log_density: Floats
    acceptance: Floats
    step_size: Floats
    divergences: int
    passes: int


class _Run(NamedTuple):
    positions: Floats
    log_density: Floats
    acceptance: float
    step_size: float
    divergences: int
    passes: int


def sample(
    density: LogDensity,
    starts: Floats,
    sampler: Sampler,
    *,
    n_draws: int,
    n_warmup: int,
    thin: int = 1,
    widths: Floats | float = 1.0,
    seed: int = 0,
    n_threads: int = 1,
) -> Chains:
    """Run one chain from each start. The density must be proper, and have a mode.

    A chain climbs to the nearest mode, begins at a draw from the Gaussian that fits there, and
    tunes its step size and metric during the warm-up only.

    Args:
        density: maps a (dimensions,) position to its log density and the gradient of that.
        starts: (chains, dimensions). Spread them, or the diagnostics cannot see a second mode.
        sampler: `NoUTurn()` or `Metropolis()`.
        n_draws: draws kept from each chain.
        n_warmup: draws made before those, and dropped.
        thin: iterations for each draw, in the warm-up too.
        widths: (dimensions,), or like `starts`. Generous standard deviations, such as the prior's.
        seed: seeds all the chains.
        n_threads: chains that call `density` at once. The result does not depend on it.

    Example:
        >>> from relgaze.models.samplers import NoUTurn, sample
        >>> def normal(position):
        ...     return -0.5 * position @ position, -position
        >>> chains = sample(normal, np.zeros((2, 3)), NoUTurn(), n_draws=200, n_warmup=100)
        >>> chains.positions.shape, round(chains.positions.std())
        ((2, 200, 3), 1)
    """
    starts = np.asarray(starts, np.float64)
    stopped = Event()

    def run(start: Floats, width: Floats, stream: np.random.SeedSequence) -> _Run:
        chain = _Chain(density, sampler, np.random.default_rng(stream), stopped)
        chain.begin(start, width)
        chain.warm_up(n_warmup, thin)
        return chain.draw(n_draws, thin)

    streams = np.random.SeedSequence(seed).spawn(len(starts))
    # Threads in the linear algebra would change its rounding, and with that every later draw.
    with threadpool_limits(1), ThreadPoolExecutor(n_threads) as pool:
        try:
            runs = list(pool.map(run, starts, np.broadcast_to(widths, starts.shape), streams))
        finally:
            stopped.set()  # After Ctrl-C or an error, the other chains must not run on.
    positions, log_density, acceptance, step_size, divergences, passes = map(
        np.array, zip(*runs, strict=True)
    )
    return Chains(
        positions, log_density, acceptance, step_size, int(divergences.sum()), int(passes.sum())
    )


class _Chain:
    def __init__(
        self, density: LogDensity, sampler: Sampler, random: np.random.Generator, stopped: Event
    ) -> None:
        self._target, self._sampler, self._random, self._stopped = density, sampler, random, stopped
        self._passes = 0

    def begin(self, start: Floats, widths: Floats) -> None:
        if state_at(self._density, start).log_density == -np.inf:
            raise InputError(
                "The log density or its gradient is not finite at a chain's start. "
                "Start every chain where both are."
            )
        mode, self._metric = laplace_approximation(self._density, start, widths)
        self._step_size = self._sampler.first_step_size(len(start))
        # A Gaussian's draws lie about dimensions / 2 under its peak. Far lower, it fits badly.
        lowest = mode.log_density - 2 * len(start) - 10
        offset = self._metric.stretch(self._random.standard_normal(len(start)))
        while (state := state_at(self._density, mode.position + offset)).log_density < lowest:
            offset /= 2
        self._state = state

    def warm_up(self, n_draws: int, thin: int) -> None:
        windows = list(pairwise(round(share * n_draws) for share in _WINDOW_EDGES))
        for number, (first, end) in enumerate(windows):
            states = self._tune_step_size(end - first, thin)
            if 0 < number < len(windows) - 1 and len(states) >= _LEAST_DRAWS_FOR_METRIC:
                self._metric = self._metric.adapted(states)
                # A step that the old metric held down would take too long to grow back.
                usual = self._sampler.first_step_size(len(self._state.position))
                self._step_size = max(self._step_size, usual / 2)

    def draw(self, n_draws: int, thin: int) -> _Run:
        positions, log_density = np.empty((n_draws, len(self._state.position))), np.empty(n_draws)
        accepted, divergences = 0.0, 0
        for number in range(n_draws):
            for _ in range(thin):
                move = self._move()
                accepted += move.acceptance
                divergences += move.divergent
            positions[number], log_density[number], _ = self._state
        acceptance = accepted / (n_draws * thin)
        return _Run(positions, log_density, acceptance, self._step_size, divergences, self._passes)

    def _tune_step_size(self, n_draws: int, thin: int) -> list[State]:
        """Tune the log step by Robbins-Monro, ending at its mean over the window's second half."""
        states, log_steps = [], []
        for iteration in range(1, n_draws * thin + 1):
            excess = self._move().acceptance - self._sampler.target_acceptance
            self._step_size *= math.exp(1.5 * excess / iteration**0.6)
            log_steps.append(math.log(self._step_size))
            if iteration % thin == 0:
                states.append(self._state)
        if log_steps:
            self._step_size = math.exp(np.mean(log_steps[len(log_steps) // 2 :]))
        return states

    def _move(self) -> Move:
        move = self._sampler.move(
            self._density, self._state, self._metric, self._step_size, self._random
        )
        self._state = move.state
        return move

    def _density(self, position: Floats) -> tuple[float, Floats]:
        if self._stopped.is_set():
            raise CancelledError
        self._passes += 1
        return self._target(position)
