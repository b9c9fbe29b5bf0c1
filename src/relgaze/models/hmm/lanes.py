"""Which vector lane runs each sequence, or each piece of a long one. See csrc/hmm/hmm.h."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relgaze._core.hmm import pack_column
from relgaze.data.arrays import Bools, Floats, Ints

# Joining the pieces costs as much as several steps. This also leaves no lane without a piece.
_LEAST_STEPS_IN_PIECE = 16
# A piece's transfer matrix is one more forward recursion for each state.
_EXTRA_COST_OF_A_STATE = 0.15


class Column(NamedTuple):
    """The column (values - centre) / scale, which is computed only as it is packed."""

    values: Floats
    centre: float = 0.0
    scale: float = 1.0

    def at(self, rows: Ints) -> Floats:
        """Return the column in some rows."""
        return (self.values[rows] - self.centre) / self.scale


def worth_cutting(lengths: Ints, labels: Ints, n_lanes: int, n_states: int) -> Bools:
    """Tell which (sequences,) are long, and would leave their bundle's lanes mostly idle."""
    is_long = lengths >= _LEAST_STEPS_IN_PIECE * n_lanes
    if not is_long.any():
        return is_long
    bundles = _places(lengths, labels, n_lanes) // n_lanes
    longest = np.zeros(bundles.max() + 1, np.int64)
    np.maximum.at(longest, bundles, lengths)
    cost_if_cut = np.bincount(bundles, lengths) / n_lanes * (1 + _EXTRA_COST_OF_A_STATE * n_states)
    return is_long & (cost_if_cut < longest)[bundles]


class Lanes:
    """A bundle for each sequence that `is_cut`, then the others, sorted by class and length.

    Attributes:
        bundle_starts: (bundles + 1,). In steps.
        bundle_classes: (bundles,).
    """

    def __init__(self, lengths: Ints, labels: Ints, n_lanes: int, is_cut: Bools) -> None:
        n_cut, is_whole = np.count_nonzero(is_cut), ~is_cut
        places = np.empty(len(lengths), np.int64)
        places[is_cut] = np.arange(n_cut) * n_lanes
        places[is_whole] = n_cut * n_lanes + _places(lengths[is_whole], labels[is_whole], n_lanes)
        self._bundles, self._lanes = np.divmod(places, n_lanes)
        self.bundle_classes = np.empty(self._bundles.max() + 1, np.int64)
        self.bundle_classes[self._bundles] = labels

        # Each lane's rows, from `firsts` up to `stops`.
        firsts, stops = np.zeros((2, len(self.bundle_classes), n_lanes), np.int64)
        ends = np.cumsum(lengths)
        firsts.ravel()[places], stops.ravel()[places] = ends - lengths, ends
        piece = -(-lengths[is_cut, None] // n_lanes)
        firsts[:n_cut] = firsts[:n_cut, :1] + piece * np.arange(n_lanes)
        stops[:n_cut] = np.minimum(firsts[:n_cut] + piece, stops[:n_cut, :1])

        steps = stops[:, 0] - firsts[:, 0]
        self.bundle_starts = np.concatenate([[0], np.cumsum(steps)])
        self._firsts, self._stops = firsts, stops

    def pack(self, columns: Sequence[Column]) -> Floats:
        """Pack the rows as (steps, columns, lanes), with zeros in padding.

        The first column is all ones.
        """
        shape = self.bundle_starts[-1], len(columns), self._firsts.shape[1]
        packed = _aligned(math.prod(shape)).reshape(shape)
        lanes = self._firsts, self._stops, self.bundle_starts
        for number, (values, centre, scale) in enumerate(columns):
            rows = np.ascontiguousarray(values) if number else None
            pack_column(lanes, (rows, centre, scale), packed, number)
        return packed

    def by_sequence(self, values: Floats) -> Floats:
        """Unpack (bundles, ..., lanes) into (sequences, ...)."""
        return values[self._bundles, ..., self._lanes]

    def by_row(self, values: Floats) -> Floats:
        """Unpack (steps, ..., lanes) into (rows, ...)."""
        counts = (self._stops - self._firsts).ravel()
        in_order = np.argsort(self._firsts, axis=None)
        bundles, lanes = np.divmod(in_order.repeat(counts[in_order]), self._firsts.shape[1])
        steps = self.bundle_starts[bundles] + np.arange(len(lanes)) - self._firsts[bundles, lanes]
        return values[steps, ..., lanes]


def _places(lengths: Ints, labels: Ints, n_lanes: int) -> Ints:
    """Return each sequence's lane, counted through all bundles.

    The shortest of a class get the gaps.
    """
    order = np.lexsort((-lengths, labels))
    gaps = -np.bincount(labels) % n_lanes
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) + (np.cumsum(gaps) - gaps)[labels[order]]
    return places


def _aligned(size: int) -> Floats:
    """Allocate memory that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size]
