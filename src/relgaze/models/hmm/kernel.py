"""Passes of the C kernel over packed sequences.

csrc/hmm/hmm.h defines bundles, parts, and the layout of weights and results.
"""

import os
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from relgaze._core import hmm as core
from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.errors import unknown_choice
from relgaze.models.hmm.lanes import Column, Lanes, worth_cutting

# Parts depend on the data alone, never on the threads, which keeps the order of every sum fixed.
_LEAST_STEPS_IN_PART = 512
_MOST_PARTS = 64

Result = Literal["totals", "clamped", "free", "curvature", "log_joint", "posteriors"]


class Topology(NamedTuple):
    """The shape of the hidden chain, which is the same for every class."""

    n_classes: int
    n_states: int
    end_state: bool


class _Packing(NamedTuple):
    """One layout of the sequences: the kernel's batch, and the shapes of its results in order."""

    lanes: Lanes
    batch: tuple[Floats, Ints, Ints, Ints, int, int]
    shapes: dict[Result, tuple[int, ...]]


def instruction_set() -> str:
    """Name this processor's fastest path, unless RELGAZE_INSTRUCTION_SET names another."""
    available = list(core.instruction_sets())
    chosen = os.environ.get("RELGAZE_INSTRUCTION_SET") or available[-1]
    if chosen not in available:
        raise unknown_choice("usable RELGAZE_INSTRUCTION_SET", chosen, available)
    return chosen


class PackedSequences:
    """Sequences laid into vector lanes, ready for any number of passes.

    Args:
        columns: (rows,) each. The first is all ones.
        n_squares: how many of the next ones also count as their squares.
        lengths: (sequences,).
        labels: (sequences,). Class numbers.
    """

    def __init__(
        self,
        topology: Topology,
        columns: Sequence[Column],
        n_squares: int,
        lengths: Ints,
        labels: Ints,
        n_threads: int = 1,
    ) -> None:
        self._topology, self._columns, self._n_squares = topology, columns, n_squares
        self._lengths, self._labels, self._n_threads = lengths, labels, n_threads
        self._instruction_set = instruction_set()
        self._n_lanes = core.instruction_sets()[self._instruction_set]
        # Its threads start on first use, and end when it is collected.
        self._pool = ThreadPoolExecutor(max(n_threads - 1, 1))

    def run(
        self,
        weights: Floats,
        wanted: Collection[Result],
        all_classes: bool = True,
        best_path: bool = False,
        scores: tuple[Ints | None, Floats | None] = (None, None),
    ) -> dict[Result, Floats]:
        """Make one pass of the kernel, and return the `wanted` results.

        Sums come added over parts. `log_joint` is (sequences, classes) and `posteriors` is
        (rows, classes, states), both in the original order.
        """
        lanes, batch, shapes = self._whole if best_path or "curvature" in wanted else self._cut
        results = {name: np.empty(shapes[name]) for name in wanted}
        given = self._instruction_set, batch, (*self._topology, weights, *scores)
        outputs = tuple(map(results.get, shapes))
        n_threads = min(self._n_threads, shapes["totals"][0])

        others = []
        for thread in range(1, n_threads):
            options = all_classes, best_path, thread, n_threads
            others.append(self._pool.submit(core.run_pass, *given, options, outputs))
        core.run_pass(*given, (all_classes, best_path, 0, n_threads), outputs)
        for other in others:
            other.result()

        for name, result in results.items():
            if name == "log_joint":
                results[name] = lanes.by_sequence(result)
            elif name == "posteriors":
                results[name] = lanes.by_row(result)
            else:
                results[name] = np.add.reduce(result)
        return results

    @cached_property
    def _is_cut(self) -> Bools:
        return worth_cutting(self._lengths, self._labels, self._n_lanes, self._topology.n_states)

    @cached_property
    def _cut(self) -> _Packing:
        return self._pack(self._is_cut) if self._is_cut.any() else self._whole

    @cached_property
    def _whole(self) -> _Packing:
        return self._pack(np.zeros(len(self._lengths), bool))

    def _pack(self, is_cut: Bools) -> _Packing:
        lanes = Lanes(self._lengths, self._labels, self._n_lanes, is_cut)
        packed, part_starts = lanes.pack(self._columns), _part_starts(lanes.bundle_starts)
        bundles = lanes.bundle_starts, lanes.bundle_classes
        batch = packed, *bundles, part_starts, self._n_squares, int(is_cut.sum())

        n_parts, (n_classes, n_states, _) = len(part_starts) - 1, self._topology
        n_statistics = self._n_squares + len(self._columns)
        n_weights = n_classes * (1 + n_states * (n_states + 2 + n_statistics))
        shapes: dict[Result, tuple[int, ...]] = {
            "totals": (n_parts, 2),
            "clamped": (n_parts, n_weights),
            "free": (n_parts, n_weights),
            "curvature": (n_parts, 1 + n_classes + 2 * n_classes * n_states),
            "log_joint": (len(lanes.bundle_classes), n_classes, self._n_lanes),
            "posteriors": (len(packed), n_classes, n_states, self._n_lanes),
        }
        return _Packing(lanes, batch, shapes)


def _part_starts(bundle_starts: Ints) -> Ints:
    """Return the bundles at which parts of about equal steps begin, and the end."""
    n_steps = int(bundle_starts[-1])
    n_parts = min(max(n_steps // _LEAST_STEPS_IN_PART, 1), _MOST_PARTS)
    return np.unique(np.searchsorted(bundle_starts, np.arange(n_parts + 1) * n_steps // n_parts))
