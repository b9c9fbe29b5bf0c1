"""One description and one type for each column, whatever each session holds under its name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from relgaze.data.codebook import ColumnType, Entry
from relgaze.workflows.exporting.tables.columns import (
    CONTEXT,
    OF_DESIGN,
    OF_RUNNER,
    TABLES,
    definition,
)

USERS_OWN = "from your own files (a sheet, a recording's variables, or an imported table), as given"

_ARROW = {"text": pa.string(), "integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}
_LARGEST_EXACT_WHOLE = 2**53


@dataclass
class _Found:
    """The types of a column's values, and whether each session that has it was imported."""

    types: set[ColumnType] = field(default_factory=set)
    imported: set[bool] = field(default_factory=set)


class Survey:
    """The columns of every table, gathered a session at a time."""

    def __init__(self) -> None:
        self._found: dict[str, dict[str, _Found]] = {}

    def add(self, table: str, rows: pd.DataFrame, imported: bool = False) -> None:
        columns = self._found.setdefault(table, {})
        for name, values in rows.items():
            found = columns.setdefault(name, _Found())
            found.imported.add(imported)
            if values.notna().any():
                found.types.add(_type_of(values.dropna()))

    def columns(self, table: str) -> list[Entry]:
        """In the order met. A table without rows has the columns that it would have had."""
        if table not in self._found:
            return list(TABLES[table])
        return [_described(table, name, found) for name, found in self._found[table].items()]


def codebook_table(tables: Mapping[str, Sequence[Entry]]) -> pa.Table:
    """A row for each column of each table."""
    return pa.Table.from_pylist(
        [
            {
                "table": table,
                "column": column.name,
                "type": column.type,
                "unit": column.unit or None,
                "meaning": column.meaning,
                "empty_means": column.empty,
            }
            for table, columns in tables.items()
            for column in columns
        ]
    )


def schema_of(columns: Sequence[Entry]) -> pa.Schema:
    return pa.schema([(column.name, _ARROW[column.type]) for column in columns])


def typed(rows: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """The rows under that schema. Missing columns, NaN and "" all become null."""
    arrays = [
        _as_type(rows[each.name], each.type)
        if each.name in rows
        else pa.nulls(len(rows), each.type)
        for each in schema
    ]
    return pa.Table.from_arrays(arrays, schema=schema)


def _as_type(values: pd.Series, wanted: pa.DataType) -> pa.Array:
    if values.isna().all():
        return pa.nulls(len(values), wanted)
    if wanted != pa.string():
        return pa.array(values, from_pandas=True).cast(wanted)
    # Arrow writes 2.0 as "2", which is what a column of whole numbers with gaps held.
    source = values if pd.api.types.is_float_dtype(values) else values.astype("string")
    text = pa.array(source, from_pandas=True).cast(wanted)
    return pc.if_else(pc.equal(text, ""), pa.scalar(None, wanted), text)


def _type_of(known: pd.Series) -> ColumnType:
    kind = pd.api.types.infer_dtype(known)
    if kind == "boolean":
        return "boolean"
    if kind not in ("integer", "floating", "mixed-integer-float"):
        return "text"
    numbers = known.to_numpy(float)
    if abs(numbers).max() >= _LARGEST_EXACT_WHOLE:
        # R and spreadsheets would round a long identifier.
        return "text" if kind == "integer" else "number"
    return "integer" if (numbers == numbers.round()).all() else "number"


def _common(types: set[ColumnType]) -> ColumnType:
    if len(types) == 1:
        return next(iter(types))
    return "number" if types == {"integer", "number"} else "text"


def _described(table: str, name: str, found: _Found) -> Entry:
    own = Entry(name, _common(found.types), "", USERS_OWN, "your files give no value")
    ours = definition(table, name)
    if ours is None:
        return own
    if ours in (*OF_RUNNER, *OF_DESIGN) and True in found.imported:
        if False not in found.imported:
            return own
        meaning = f"{ours.meaning}; but where source is imported, {USERS_OWN}"
        return ours._replace(type=own.type, meaning=meaning, empty=f"{ours.empty}; or {own.empty}")
    # What does not fit its definition is a user's column that only shares the name.
    fits = ours in CONTEXT or _common(found.types | {ours.type}) == ours.type
    return ours if fits else own
