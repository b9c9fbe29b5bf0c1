"""Tables to Parquet and back, unchanged, with checksums, and in little more than their own size."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from relgaze.data.files import make_folder, replacing
from relgaze.data.held_files import patiently
from relgaze.errors import InputError

_ROWS_IN_A_GROUP = 2**17
_OUR_KEY = b"relgaze"


class DamagedTableError(InputError):
    """A stored table is missing, or fails its checksums."""


@dataclass(frozen=True)
class Outline:
    """What a file's last few bytes say of its table."""

    n_rows: int
    schema: pa.Schema

    @property
    def columns(self) -> list[str]:
        return self.schema.names

    @property
    def notes(self) -> dict[str, Any]:
        """The notes that the table was written with."""
        return _ours(self.schema)["notes"]

    @property
    def layout(self) -> str:
        """Text that is equal for tables with the same columns, of the same types."""
        schema = self.schema
        return f"{schema.types} {schema.metadata[b'pandas']} {_ours(schema)['categories']}"


def write_table(table: pd.DataFrame, path: Path, notes: Mapping[str, Any] | None = None) -> None:
    """Write a table without its index, atomically. `notes` is JSON for its `Outline`."""
    categories = {
        name: dtype.categories.tolist()
        for name, dtype in table.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }
    objects = [name for name, dtype in table.dtypes.items() if dtype == np.dtype(object)]
    ours = json.dumps({"categories": categories, "objects": objects, "notes": notes or {}})
    # A small table is converted once, since that has a cost for each column.
    whole = _to_arrow(table) if 0 < len(table) <= _ROWS_IN_A_GROUP else None
    schema = whole.schema if whole else pa.Schema.from_pandas(table, preserve_index=False)
    schema = schema.with_metadata({**schema.metadata, _OUR_KEY: ours})
    options = {
        "compression": "zstd",
        "write_page_checksum": True,
        "write_statistics": False,
        # Times never recur, so a dictionary of them would only cost time and space.
        "use_dictionary": [name for name in schema.names if not name.endswith("time_ms")],
    }
    make_folder(path.parent)
    # Given a name and not a file, pyarrow might take it for a URL.
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, schema, **options) as writer,
    ):
        for start in range(0, len(table), _ROWS_IN_A_GROUP):
            rows = slice(start, start + _ROWS_IN_A_GROUP)
            writer.write_table(whole or _to_arrow(table.iloc[rows], schema))


def read_tables(paths: Sequence[Path], trials: Collection[str] | None = None) -> pd.DataFrame:
    """The tables end to end. Those with a `trial` column give only the rows of `trials`."""
    if len(paths) == 1:
        return _read_table(paths[0], trials)
    if trials is None:
        pieces = list(_read_in_runs(paths))
    else:
        pieces = [_read_columns(path, trials) for path in paths]
    if len(pieces) == 1:
        return pd.DataFrame(pieces[0], copy=False)
    lengths = [len(next(iter(piece.values()), ())) for piece in pieces]
    names = dict.fromkeys(name for piece in pieces for name in piece)
    # Column by column, so that only one is ever held twice.
    columns = {
        name: _joined([piece.pop(name, None) for piece in pieces], lengths) for name in names
    }
    return pd.DataFrame(columns, copy=False)


def read_outline(path: Path) -> Outline:
    """Describe a table without reading its rows."""
    with _opened(path) as file:
        outline = Outline(file.metadata.num_rows, file.schema_arrow)
        # Another program's file is found out here, where that counts as damage.
        _ours(outline.schema)
        return outline


def is_sound(path: Path) -> bool:
    """Whether a table exists, and all of it can be read."""
    try:
        with _opened(path) as file:
            for group in range(file.num_row_groups):
                file.read_row_group(group, use_threads=False)
    except DamagedTableError:
        return False
    return True


def _ours(schema: pa.Schema) -> dict[str, Any]:
    return json.loads(schema.metadata[_OUR_KEY])


def _to_arrow(table: pd.DataFrame, schema: pa.Schema | None = None) -> pa.Table:
    return pa.Table.from_pandas(table, schema, preserve_index=False, nthreads=1)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with patiently(path.open, "rb") as file:
            yield pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
    except MemoryError:
        raise
    except PermissionError as error:
        raise DamagedTableError(
            f"Cannot read {path}: {error.strerror}. Close any program that has it open, and "
            "check that you may read it."
        ) from error
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        fault = "is missing" if isinstance(error, FileNotFoundError) else "is damaged or unreadable"
        raise DamagedTableError(
            f"{path} {fault}. Restore it from a copy, or import its recording again."
        ) from error


def _read_in_runs(paths: Sequence[Path]) -> Iterator[dict[str, pd.Series]]:
    """Small tables that follow each other with the same columns are converted as one.

    A recorded session has a table for each trial, and pandas has a cost for each column of each.
    """
    run: list[pa.Table] = []
    for path in paths:
        with _opened(path) as file:
            is_small = file.num_row_groups == 1
            table = file.read(use_threads=False) if is_small else None
        is_full = sum(map(len, run)) >= _ROWS_IN_A_GROUP
        if run and (table is None or is_full or _layout(table) != _layout(run[0])):
            yield _columns_of(run)
            run = []
        if table is None:
            yield _read_columns(path, None)
        else:
            run.append(table)
    if run:
        yield _columns_of(run)


def _layout(table: pa.Table) -> tuple[pa.Schema, bytes]:
    return table.schema, table.schema.metadata[b"pandas"]


def _columns_of(run: Sequence[pa.Table]) -> dict[str, pd.Series]:
    ours = [_ours(table.schema) for table in run]
    categories = {
        name: list(dict.fromkeys(value for each in ours for value in each["categories"][name]))
        for name in ours[0]["categories"]
    }
    table = pa.concat_tables(run).to_pandas(use_threads=False)
    pa.default_memory_pool().release_unused()
    return dict(_as_written(table, categories, ours[0]["objects"]).items())


def _as_written(
    table: pd.DataFrame, categories: Mapping[str, list[Any]], objects: Sequence[str]
) -> pd.DataFrame:
    """Parquet keeps neither unused categories nor a column's being of Python objects."""
    for name, values in categories.items():
        table[name] = table[name].astype("category").cat.set_categories(values)
    for name in objects:
        table[name] = table[name].astype(object)
    return table


def _read_columns(path: Path, trials: Collection[str] | None) -> dict[str, pd.Series]:
    return dict(_read_table(path, trials).items())


def _read_table(path: Path, trials: Collection[str] | None) -> pd.DataFrame:
    with _opened(path) as file:
        schema = file.schema_arrow
        ours = _ours(schema)
        groups, wanted = list(range(file.num_row_groups)), None

        def read(names: list[str], groups: list[int]) -> pd.DataFrame:
            if not groups:
                return schema.empty_table().select(names).to_pandas(use_threads=False)
            stored = file.read_row_groups(groups, names, use_threads=False)
            return stored.to_pandas(use_threads=False)

        def read_wanted(names: list[str]) -> pd.DataFrame:
            table = read(names, groups)
            pa.default_memory_pool().release_unused()
            return table if wanted is None else table[wanted].reset_index(drop=True)

        if trials is not None and "trial" in schema.names:
            groups = [at for at in groups if read(["trial"], [at])["trial"].isin(trials).any()]
            wanted = read(["trial"], groups)["trial"].isin(trials).to_numpy()
        if len(groups) <= 1 and schema.names:
            table = read_wanted(schema.names)
            # The headings take their type from this pandas, and not from the one that wrote them.
            table.columns = list(table.columns)
        else:
            # Arrow's copy of a large table is held one column at a time.
            columns = (each for name in schema.names for each in read_wanted([name]).items())
            table = pd.DataFrame(dict(columns), copy=False)
    table = _as_written(table, ours["categories"], ours["objects"])
    if wanted is not None and "trial" in ours["categories"]:
        table["trial"] = table["trial"].cat.remove_unused_categories()
    return table


def _joined(pieces: Sequence[pd.Series | None], lengths: Sequence[int]) -> pd.Series:
    """One column of several tables. Where a table lacks it, it is missing."""
    model = next(piece for piece in pieces if piece is not None)
    pieces = [None if piece is None or piece.array.isna().all() else piece for piece in pieces]
    model = next((piece for piece in pieces if piece is not None), model)
    filled = [
        model.iloc[:0].reindex(range(length)) if piece is None else piece
        for piece, length in zip(pieces, lengths, strict=True)
    ]
    if all(isinstance(piece.dtype, pd.CategoricalDtype) for piece in filled):
        names = list(dict.fromkeys(name for piece in filled for name in piece.cat.categories))
        filled = [piece.cat.set_categories(names) for piece in filled]
    return pd.concat(filled, ignore_index=True)
