"""Users' sequences: checked, laid end to end, and encoded as the kernel's columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError
from relgaze.models.families import Term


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
        arrays = [_as_sequence(number, sequence) for number, sequence in enumerate(sequences)]
        if not arrays:
            raise InputError("There are no sequences. Give a list of (length, features) arrays.")
        widths = [array.shape[1] for array in arrays]
        if len(set(widths)) > 1:
            odd = next(number for number, width in enumerate(widths) if width != widths[0])
            raise InputError(
                f"Sequence {odd} has {widths[odd]} features, but sequence 0 has {widths[0]}. "
                "Give all the same columns, with NaN where a value is missing."
            )
        # Column by column is how the values are read from here on.
        values = np.asfortranarray(np.concatenate(arrays))
        return cls(values, np.array([len(array) for array in arrays], np.int64))

    @property
    def starts(self) -> Ints:
        """(sequences,). Each one's first row."""
        return np.cumsum(self.lengths) - self.lengths

    def place(self, row: int) -> str:
        """Where a row of `values` is, for a message."""
        sequence = np.searchsorted(self.starts, row, side="right") - 1
        return f"In sequence {sequence}, row {row - self.starts[sequence]}"


@dataclass(frozen=True, eq=False)
class Columns:
    """Observations as sufficient statistics, in the order that `KernelLayout` expects.

    Attributes:
        columns: (rows,) each.
        observed_columns: (terms,). The column that is 1 where the term is observed.
        lengths: (sequences,).
        log_base: (sequences,). The part of the log likelihood that no parameter changes.
    """

    columns: list[Floats]
    observed_columns: Ints
    lengths: Ints
    log_base: Floats

    @classmethod
    def encode(cls, observations: Observations, terms: Sequence[Term]) -> "Columns":
        n_rows = len(observations.values)
        columns, observed_columns = [np.ones(n_rows)], []
        indicators: list[Floats] = []
        log_base = np.zeros(n_rows)
        first_indicator = 1 + sum(term.size for term in terms)
        for term in terms:
            encoded = term.encode(observations.values[:, term.feature])
            columns.extend(encoded.statistics)
            log_base += encoded.log_base
            if encoded.observed.all():
                observed_columns.append(0)
            else:
                observed_columns.append(first_indicator + len(indicators))
                indicators.append(encoded.observed.astype(np.float64))
        return cls(
            columns + indicators,
            np.array(observed_columns, np.int64),
            observations.lengths,
            np.add.reduceat(log_base, observations.starts),
        )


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
        return np.where(np.ma.getmaskarray(sequence), np.nan, array)
    return array
