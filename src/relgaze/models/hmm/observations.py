"""Users' sequences: checked, laid end to end, and encoded as the kernel's columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError
from relgaze.models.families import Term, check_support
from relgaze.models.hmm.lanes import Column


@dataclass(frozen=True, eq=False)
class Observations:
    """Sequences laid end to end: (rows, features) `values`, and (sequences,) `lengths`."""

    values: Floats
    lengths: Ints

    @classmethod
    def from_sequences(cls, sequences: Iterable[ArrayLike]) -> "Observations":
        """Join (length, features) arrays."""
        if isinstance(sequences, str) or not isinstance(sequences, Iterable):
            raise InputError(f"Expected a list of (length, features) arrays, not {sequences!r}.")
        given = list(sequences)
        if plain := cls._from_plain_arrays(given):
            return plain
        arrays = [_as_sequence(number, sequence) for number, sequence in enumerate(given)]
        if not arrays:
            raise InputError("There are no sequences. Give a list of (length, features) arrays.")
        widths = [array.shape[1] for array in arrays]
        if len(set(widths)) > 1:
            odd = next(number for number, width in enumerate(widths) if width != widths[0])
            raise InputError(
                f"Sequence {odd} has {widths[odd]} features, but sequence 0 has {widths[0]}. "
                "Give all the same columns, with NaN where a value is missing."
            )
        return cls._join(arrays)

    @classmethod
    def _from_plain_arrays(cls, given: list[Any]) -> "Observations | None":
        """Check the usual input all at once, or return None if a sequence needs its own check."""
        if set(map(type, given)) != {np.ndarray} or given[0].ndim != 2:
            return None
        try:
            joined = cls._join(given)
        except (TypeError, ValueError):
            return None
        return joined if joined.lengths.all() and joined.values.size else None

    @classmethod
    def _join(cls, arrays: list[Floats]) -> "Observations":
        lengths = np.fromiter(map(len, arrays), np.int64, len(arrays))
        # Column by column is how the values are read from here on.
        values = np.empty((lengths.sum(), arrays[0].shape[1]), order="F")
        return cls(np.concatenate(arrays, out=values), lengths)

    @property
    def starts(self) -> Ints:
        """Return each sequence's first row, with shape (sequences,)."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def extremes(self) -> Floats:
        """Return each feature's least and greatest value, (features, 2). NaN if one is missing."""
        return np.column_stack([self.values.min(axis=0), self.values.max(axis=0)])

    def check_support(self, families: Sequence[str]) -> None:
        """Refuse any value that its feature's family forbids."""
        check_support(self.values, families, self.place, self.extremes)

    def take(self, numbers: Ints) -> "Observations":
        """Return the sequences with these numbers, which must be increasing."""
        taken = np.zeros(len(self.lengths), bool)
        taken[numbers] = True
        return Observations(self.values[taken.repeat(self.lengths)], self.lengths[numbers])

    def place(self, row: int) -> str:
        """Say where a row of `values` is, for a message."""
        sequence = np.searchsorted(self.starts, row, side="right") - 1
        return f"In sequence {sequence}, row {row - self.starts[sequence]}"


@dataclass(frozen=True, eq=False)
class Columns:
    """Observations as the kernel takes them.

    Its statistics are the squares of columns 1 to `n_squares`, and then the columns.

    Attributes:
        columns: (rows,) each. The first is ones, and the Gaussian terms' come next.
        statistics_of_terms: (size,) for each term. Where its own are among the statistics.
        counts_of_terms: (terms,). The statistic that is 1 where the term is observed.
        lengths: (sequences,).
        log_base: (sequences,). The part of the log likelihood that no parameter changes.
    """

    columns: list[Column]
    n_squares: int
    statistics_of_terms: list[Ints]
    counts_of_terms: Ints
    lengths: Ints
    log_base: Floats

    @classmethod
    def encode(cls, observations: Observations, terms: Sequence[Term]) -> "Columns":
        n_rows = len(observations.values)
        n_squares = sum(term.kind == "gaussian" for term in terms)
        squared: list[Column] = []
        others: list[Column] = []
        statistics, counts, log_base = [], [], np.zeros(len(observations.lengths))

        def add(columns: Floats) -> Ints:
            others.extend(map(Column, columns))
            return 2 * n_squares + 1 + np.arange(len(others) - len(columns), len(others))

        for term in terms:
            x = observations.values[:, term.feature]
            if term.kind == "gaussian":
                statistics.append(len(squared) + np.array([n_squares + 1, 0]))
                if term.only_rescales(observations.extremes[term.feature]):
                    squared.append(Column(x, term.centre, term.scale))
                    counts.append(n_squares)
                    log_base += term.log_base * observations.lengths
                    continue
            encoded = term.encode(x)
            by_row = np.broadcast_to(encoded.log_base, n_rows)
            log_base += np.add.reduceat(by_row, observations.starts)
            if term.kind == "gaussian":
                squared.append(Column(encoded.statistics[0]))
            else:
                statistics.append(add(encoded.statistics))
            complete = encoded.observed.all()
            counts.append(n_squares if complete else add(encoded.observed[None].astype(float))[0])
        return cls(
            [Column(np.broadcast_to(1.0, n_rows)), *squared, *others],
            n_squares,
            statistics,
            np.array(counts, np.int64),
            observations.lengths,
            log_base,
        )

    @property
    def n_statistics(self) -> int:
        return self.n_squares + len(self.columns)

    def statistics(self, rows: Ints) -> Floats:
        """Return the sufficient statistics of some rows, with shape (len(rows), statistics)."""
        columns = [column.at(rows) for column in self.columns]
        return np.array([*map(np.square, columns[1 : 1 + self.n_squares]), *columns]).T

    def totals(self) -> Floats:
        """Return the sums over all rows, with shape (statistics,), or NaN for a Gaussian's."""
        ones, *others = (column.values for column in self.columns)
        gaussians = [np.nan] * self.n_squares
        sums = [column.sum() for column in others[self.n_squares :]]
        return np.array([*gaussians, len(ones), *gaussians, *sums])

    def by_term(self, statistics: Floats) -> list[tuple[Floats, Floats]]:
        """Split (..., statistics) into each term's (..., size) statistics and (..., 1) count."""
        places = zip(self.statistics_of_terms, self.counts_of_terms, strict=True)
        return [(statistics[..., own], statistics[..., count, None]) for own, count in places]


def _as_sequence(number: int, sequence: ArrayLike) -> Floats:
    try:
        array = np.asarray(sequence, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Sequence {number} is not an array of numbers ({error}). Give a (length, features) "
            "array, with categories as whole numbers and NaN where a value is missing."
        ) from None
    if array.ndim and not len(array):
        raise InputError(f"Sequence {number} is empty. Leave it out: it has no gaze to judge.")
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(
            f"Sequence {number} has shape {array.shape}, not (length, features). Give a list of "
            "such arrays; for a single feature, use sequence.reshape(-1, 1)."
        )
    if isinstance(sequence, np.ma.MaskedArray):
        return np.where(sequence.mask, np.nan, array)
    return array
