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
    schema = pa.Schema.from_pandas(table, preserve_index=False)
    schema = schema.with_metadata({**schema.metadata, _OUR_KEY: ours})
    make_folder(path.parent)
    # Given a name and not a file, pyarrow might take it for a URL.
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for start in range(0, len(table), _ROWS_IN_A_GROUP):
            rows = table.iloc[start : start + _ROWS_IN_A_GROUP]
            writer.write_table(pa.Table.from_pandas(rows, schema, preserve_index=False, nthreads=1))


def read_tables(paths: Sequence[Path], trials: Collection[str] | None = None) -> pd.DataFrame:
    """The tables end to end. Those with a `trial` column give only the rows of `trials`."""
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


def is_sound(path: Path) -> bool:
    """Whether a table exists, and all of it can be read."""
    try:
        with _opened(path) as file:
            for group in range(file.num_row_groups):
                file.read_row_group(group, use_threads=False)
    except DamagedTableError:
        return False
    return True


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            yield pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
    except MemoryError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        fault = "is missing" if isinstance(error, FileNotFoundError) else "is damaged or unreadable"
        raise DamagedTableError(
            f"{path} {fault}. Restore it from a copy, or import its recording again."
        ) from error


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
    for name, categories in ours["categories"].items():
        columns[name] = columns[name].astype("category").cat.set_categories(categories)
        if name == "trial" and wanted is not None:
            columns[name] = columns[name].cat.remove_unused_categories()
    return columns | {name: columns[name].astype(object) for name in ours["objects"]}


def _joined(pieces: Sequence[pd.Series | None], lengths: Sequence[int]) -> pd.Series:
    """One column of several tables. Where a table lacks it, it is missing."""
    model = next(piece for piece in pieces if piece is not None)
    present = [piece for piece in pieces if piece is not None and piece.notna().any()] or [model]
    blank = present[0].iloc[:0]
    filled = [
        piece if piece is not None and piece.notna().any() else blank.reindex(range(length))
        for piece, length in zip(pieces, lengths, strict=True)
    ]
    if all(isinstance(piece.dtype, pd.CategoricalDtype) for piece in filled):
        names = list(dict.fromkeys(name for piece in filled for name in piece.cat.categories))
        filled = [piece.cat.set_categories(names) for piece in filled]
    return pd.concat(filled, ignore_index=True)
