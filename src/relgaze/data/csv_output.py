"""Write a table as CSV that is safe to open in a spreadsheet, and that the readers read back."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from relgaze.data.files import replacing
from relgaze.data.text.formulas import guarded

_LARGEST_EXACT_WHOLE = 2**53
_CELLS_AT_ONCE = 2**17


def write_csv(table: pd.DataFrame, path: Path | str) -> None:
    """Replace `path` atomically with UTF-8 CSV, without the index.

    Text that a spreadsheet would run as a formula gets an apostrophe before it, which the readers
    take off again. Numbers keep all their digits, and a missing value is an empty cell.
    """
    columns = [column for _, column in table.items()]
    are_whole = list(map(_is_whole, columns))
    texts = [at for at, column in enumerate(columns) if not pd.api.types.is_numeric_dtype(column)]
    step = _CELLS_AT_ONCE // max(len(columns), 1) + 1
    with replacing(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_safe([_text(pd.Series(table.columns, dtype=object).array)])[0])
        for start in range(0, len(table), step):
            pieces = [column.array[start : start + step] for column in columns]
            safe = dict(zip(texts, _safe([_text(pieces[at]) for at in texts]), strict=True))
            cells = [
                safe[at] if at in safe else _numbers(piece, are_whole[at])
                for at, piece in enumerate(pieces)
            ]
            writer.writerows(zip(*cells, strict=True))


def _is_whole(column: pd.Series) -> bool:
    """Tell whether a column of floats can be written without decimals."""
    if column.dtype.kind != "f":
        return False
    values = column.array.to_numpy(float, na_value=np.nan)
    known = values[~np.isnan(values)]
    return bool(((known == known.round()) & (np.abs(known) < _LARGEST_EXACT_WHOLE)).all())


def _numbers(values: ExtensionArray, is_whole: bool) -> list[object]:
    if is_whole:
        cells = values.to_numpy(float, na_value=0).astype(np.int64).astype(object)
    elif values.dtype.name in ("float16", "float32"):
        # As Python's floats, they would gain digits that mean nothing.
        cells = np.asarray(values).astype(str).astype(object)
    else:
        cells = values.to_numpy(object, copy=True)
    cells[np.asarray(values.isna())] = None
    return cells.tolist()


def _text(values: ExtensionArray) -> list[str]:
    if not isinstance(values.dtype, pd.StringDtype):
        values = pd.Series(values, dtype=values.dtype, copy=False).astype("string").array
    return values.to_numpy(object, na_value="").tolist()


def _safe(columns: list[list[str]]) -> list[list[str]]:
    """Guard each distinct text once, since a call has a cost, and most texts recur."""
    given = list(set[str]().union(*columns))
    # Python 3.10 cannot write NUL, and R and pandas would cut the text at it. The csv module leaves
    # a lone carriage return unquoted, and it would end the row.
    plain = [text.replace("\0", "␀").replace("\r\n", "\n").replace("\r", "\n") for text in given]
    safe = dict(zip(given, guarded(pa.array(plain, pa.string())).to_pylist(), strict=True))
    return [list(map(safe.__getitem__, column)) for column in columns]
