"""Sequences packed into vector lanes, and passes of the C kernel over them.

csrc/hmm/hmm.h defines bundles, parts, and the layout of weights and results.
"""

import os
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

import numpy as np

from relgaze._core import hmm as core
from relgaze.data.arrays import Floats, Ints
from relgaze.errors import unknown_choice

# Parts depend on the data alone, never on the threads, which keeps the order of every sum fixed.
_LEAST_STEPS_IN_PART = 512
_MOST_PARTS = 64

Result = Literal["totals", "clamped", "free", "curvature", "log_joint", "posteriors"]


class Topology(NamedTuple):
    """The shape of the hidden chain, which is the same for every class."""

    n_classes: int
    n_states: int
    end_state: bool


def instruction_set() -> str:
    """The fastest path that this processor has, unless RELGAZE_INSTRUCTION_SET names another."""
    available = list(core.instruction_sets())
    chosen = os.environ.get("RELGAZE_INSTRUCTION_SET") or available[-1]
    if chosen not in available:
        raise unknown_choice("usable RELGAZE_INSTRUCTION_SET", chosen, available)
    return chosen


class PackedSequences:
    """Sequences sorted by class and length, one in each vector lane.

    Args:
        columns: (rows,) each. The first is all ones.
        n_squares: how many of the next ones also count as their squares.
        lengths: (sequences,).
        labels: (sequences,). Class numbers.
    """

    def __init__(
        self,
        topology: Topology,
        columns: Sequence[Floats],
        n_squares: int,
        lengths: Ints,
        labels: Ints,
        n_threads: int = 1,
    ) -> None:
        self._topology = topology
        self._instruction_set = instruction_set()
        lanes = core.instruction_sets()[self._instruction_set]

        self._bundles, self._lanes = _assign_lanes(lengths, labels, lanes)
        bundle_lengths = np.zeros(self._bundles.max() + 1, np.int64)
        np.maximum.at(bundle_lengths, self._bundles, lengths)
        bundle_classes = np.empty_like(bundle_lengths)
        bundle_classes[self._bundles] = labels
        bundle_starts = np.concatenate([[0], np.cumsum(bundle_lengths)])

        first_rows = np.cumsum(lengths) - lengths
        self._row_steps = np.arange(lengths.sum()) + np.repeat(
            bundle_starts[self._bundles] - first_rows, lengths
        )
        self._row_lanes = np.repeat(self._lanes, lengths)
        packed = _aligned_zeros(bundle_starts[-1] * len(columns) * lanes)
        cells = self._row_steps * (len(columns) * lanes) + self._row_lanes
        for number, column in enumerate(columns):
            packed[number * lanes :][cells] = column

        part_starts = _part_starts(bundle_starts)
        packed = packed.reshape(-1, len(columns), lanes)
        self._batch = (packed, bundle_starts, bundle_classes, part_starts, n_squares)

        n_parts, n_classes, n_states = len(part_starts) - 1, topology.n_classes, topology.n_states
        n_weights = n_classes * (1 + n_states * (n_states + 2 + n_squares + len(columns)))
        self._shapes: dict[Result, tuple[int, ...]] = {
            "totals": (n_parts, 2),
            "clamped": (n_parts, n_weights),
            "free": (n_parts, n_weights),
            "curvature": (n_parts, 1 + n_classes + 2 * n_classes * n_states),
            "log_joint": (len(bundle_classes), n_classes, lanes),
            "posteriors": (len(packed), n_classes, n_states, lanes),
        }
        self._n_threads = min(n_threads, n_parts)
        # Its threads start on first use, and end when it is collected.
        self._pool = ThreadPoolExecutor(max(self._n_threads - 1, 1))

    def run(
        self,
        weights: Floats,
        wanted: Collection[Result],
        all_classes: bool = True,
        best_path: bool = False,
        scores: tuple[Ints | None, Floats | None] = (None, None),
    ) -> dict[Result, Floats]:
        """One pass, for the `wanted` results.

        Sums come added over parts. `log_joint` is (sequences, classes) and `posteriors` is
        (rows, classes, states), both in the original order.
        """
        results = {name: np.empty(self._shapes[name]) for name in wanted}
        model = (*self._topology, weights, *scores)
        outputs = tuple(results.get(name) for name in self._shapes)

        def run_share(thread: int) -> None:
            options = (all_classes, best_path, thread, self._n_threads)
            core.run_pass(self._instruction_set, self._batch, model, options, outputs)

        others = [self._pool.submit(run_share, thread) for thread in range(1, self._n_threads)]
        run_share(0)
        for other in others:
            other.result()
        return {name: self._unpack(name, result) for name, result in results.items()}

    def _unpack(self, name: Result, result: Floats) -> Floats:
        if name == "log_joint":
            return result[self._bundles, :, self._lanes]
        if name == "posteriors":
            return result[self._row_steps, :, :, self._row_lanes]
        return result.sum(axis=0)


def _assign_lanes(lengths: Ints, labels: Ints, lanes: int) -> tuple[Ints, Ints]:
    """Each sequence's bundle and lane. The longest go first, so the shortest get the gaps."""
    order = np.lexsort((-lengths, labels))
    gaps = -np.bincount(labels) % lanes
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) + (np.cumsum(gaps) - gaps)[labels[order]]
    return np.divmod(places, lanes)


def _part_starts(bundle_starts: Ints) -> Ints:
    """The bundles at which parts of about equal steps begin, and the end."""
    n_steps = bundle_starts[-1]
    n_parts = np.clip(n_steps // _LEAST_STEPS_IN_PART, 1, _MOST_PARTS)
    return np.unique(np.searchsorted(bundle_starts, np.arange(n_parts + 1) * n_steps // n_parts))


def _aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size]
