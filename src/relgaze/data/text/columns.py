"""Gather a column batch by batch, in little more memory than it finally takes."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from relgaze.data.arrays import Ints
from relgaze.data.text.formulas import unguarded
from relgaze.data.text.layout import Column
from relgaze.data.text.numbers import NumberColumn


class GrowingArray:
    """An array that grows in place.

    Joining parts would hold everything twice, as freed parts stay resident.
    """

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._bytes = bytearray()

    def extend(self, values: NDArray[Any]) -> None:
        self._bytes += values.astype(self._dtype, copy=False).tobytes()

    def widen(self, dtype: DTypeLike) -> None:
        if np.dtype(dtype).itemsize > self._dtype.itemsize:
            self._bytes = bytearray(self.values().astype(dtype).data)
            self._dtype = np.dtype(dtype)

    def values(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._dtype)


class NumberGatherer:
    def __init__(self, column: Column) -> None:
        self.converter = NumberColumn(column)
        self._values = GrowingArray(np.float32 if column.compact else np.float64)

    def add(self, cells: pa.Array, lines: Ints) -> None:
        self._values.extend(self.converter.convert(cells, lines))

    def values(self) -> Any:
        return self._values.values()


class TextGatherer:
    def __init__(self, column: Column) -> None:
        self._missing = column.missing
        self._keeps_breaks = column.keeps_breaks
        self._parts: list[pa.Array] = []

    def add(self, cells: pa.Array, lines: Ints) -> None:
        self._parts.append(_cleaned(cells, self._missing, self._keeps_breaks))

    def values(self) -> Any:
        return pa.chunked_array(self._parts).to_pandas()


class Categories:
    """Text with few distinct values, which become categories in the order of their first rows."""

    def __init__(self, column: Column) -> None:
        self._missing = column.missing
        self._code_of: dict[str, int] = {}
        self._codes = GrowingArray(np.int8)

    def add(self, cells: pa.Array, lines: Ints) -> None:
        encoded = cells.dictionary_encode()
        codes = [
            -1 if text is None else self._code_of.setdefault(text, len(self._code_of))
            for text in _cleaned(encoded.dictionary, self._missing).to_pylist()
        ]
        self._codes.widen(np.min_scalar_type(-len(self._code_of) - 1))
        self._codes.extend(np.array(codes, np.int64)[encoded.indices.to_numpy()])

    def values(self) -> Any:
        categories = pd.Index(list(self._code_of), dtype=str)
        return pd.Categorical.from_codes(self._codes.values(), categories)


def gatherer(column: Column) -> NumberGatherer | TextGatherer | Categories:
    if column.number:
        return NumberGatherer(column)
    return Categories(column) if column.compact else TextGatherer(column)


def _cleaned(cells: pa.Array, missing: tuple[str, ...], keeps_breaks: bool = False) -> pa.Array:
    trimmed = unguarded(
        pc.utf8_trim(cells, " \t") if keeps_breaks else pc.utf8_trim_whitespace(cells)
    )
    # macOS may store an accent apart from its letter, and the same name would then differ.
    if pc.any(pc.match_substring_regex(trimmed, r"\p{Mn}")).as_py():
        trimmed = pa.array([unicodedata.normalize("NFC", text) for text in trimmed.to_pylist()])
    return pc.if_else(pc.is_in(trimmed, pa.array(("", *missing))), None, trimmed)
