"""Tables to Parquet and back, unchanged, with checksums, and in little more than their own size."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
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


def write_table(table: pd.DataFrame, path: Path, notes: Mapping[str, Any] | None = None) -> None:
    """Write a table without its index, atomically. `notes` is JSON for `read_notes`."""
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
    make_folder(path.parent)
    # Given a name and not a file, pyarrow might take it for a URL.
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for start in range(0, len(table), _ROWS_IN_A_GROUP):
            rows = slice(start, start + _ROWS_IN_A_GROUP)
            writer.write_table(whole or _to_arrow(table.iloc[rows], schema))


def read_tables(paths: Sequence[Path], trials: Collection[str] | None = None) -> pd.DataFrame:
    """The tables end to end. Those with a `trial` column give only the rows of `trials`."""
    if len(paths) > 1 and trials is None:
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


def read_notes(path: Path) -> dict[str, Any]:
    """The notes that a table was written with."""
    with _opened(path) as file:
        return json.loads(file.schema_arrow.metadata[_OUR_KEY])["notes"]


def read_shape(path: Path) -> tuple[int, list[str]]:
    """A table's number of rows and its columns, from the file's last few bytes."""
    with _opened(path) as file:
        return file.metadata.num_rows, file.schema_arrow.names


def read_layout(path: Path) -> str:
    """Return text that is equal for tables with the same columns, of the same types."""
    with _opened(path) as file:
        schema = file.schema_arrow
        categories = json.loads(schema.metadata[_OUR_KEY])["categories"]
        return f"{schema.types} {schema.metadata[b'pandas']} {categories}"


def is_sound(path: Path) -> bool:
    """Whether a table exists, and all of it can be read."""
    try:
        with _opened(path) as file:
            for group in range(file.num_row_groups):
                file.read_row_group(group, use_threads=False)
    except DamagedTableError:
        return False
    return True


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
    ours = [json.loads(table.schema.metadata[_OUR_KEY]) for table in run]
    categories = {
        name: list(dict.fromkeys(value for each in ours for value in each["categories"][name]))
        for name in ours[0]["categories"]
    }
    columns = dict(pa.concat_tables(run).to_pandas(use_threads=False).items())
    pa.default_memory_pool().release_unused()
    return _as_written(columns, categories, ours[0]["objects"])


def _as_written(
    columns: dict[str, pd.Series], categories: Mapping[str, list[Any]], objects: Sequence[str]
) -> dict[str, pd.Series]:
    """Parquet keeps neither unused categories nor a column's being of Python objects."""
    for name, values in categories.items():
        columns[name] = columns[name].astype("category").cat.set_categories(values)
    return columns | {name: columns[name].astype(object) for name in objects}


def _read_columns(path: Path, trials: Collection[str] | None) -> dict[str, pd.Series]:
    with _opened(path) as file:
        schema = file.schema_arrow
        ours = json.loads(schema.metadata[_OUR_KEY])
        groups, wanted = list(range(file.num_row_groups)), None

        def read(names: list[str], groups: list[int]) -> pd.DataFrame:
            if not groups:
                return schema.empty_table().select(names).to_pandas(use_threads=False)
            stored = file.read_row_groups(
                groups, names, use_threads=False, use_pandas_metadata=True
            )
            return stored.to_pandas(use_threads=False)

        if trials is not None and "trial" in schema.names:
            groups = [at for at in groups if read(["trial"], [at])["trial"].isin(trials).any()]
            wanted = read(["trial"], groups)["trial"].isin(trials).to_numpy()
        columns = {}
        # Arrow's copy of a large table is held one column at a time.
        for names in [[name] for name in schema.names] if len(groups) > 1 else [schema.names]:
            table = read(names, groups)
            if wanted is not None:
                table = table[wanted].reset_index(drop=True)
            columns.update(table.items())
            pa.default_memory_pool().release_unused()
    columns = _as_written(columns, ours["categories"], ours["objects"])
    if wanted is not None and "trial" in ours["categories"]:
        columns["trial"] = columns["trial"].cat.remove_unused_categories()
    return columns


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
