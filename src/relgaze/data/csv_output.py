"""Write a table as CSV that is safe to open in a spreadsheet, and that the readers read back."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from relgaze.data.files import replacing
from relgaze.data.text.formulas import guarded

_LARGEST_EXACT_WHOLE = 2**53


def write_csv(table: pd.DataFrame, path: Path | str) -> None:
    """Replace `path` atomically with UTF-8 CSV, without the index.

    Text that a spreadsheet would run as a formula gets an apostrophe before it, which the readers
    take off again. Numbers keep all their digits, and a missing value is an empty cell.
    """
    cells = pd.DataFrame(
        {at: _cells(column.reset_index(drop=True)) for at, (_, column) in enumerate(table.items())},
        copy=False,
    )
    cells.columns = _cells(pd.Series(table.columns, dtype=object))
    with replacing(Path(path)) as draft:
        cells.to_csv(draft, index=False, encoding="utf-8", lineterminator="\n")


def _cells(column: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(column):
        known = column.dropna()
        is_whole = (known == known.round()) & (known.abs() < _LARGEST_EXACT_WHOLE)
        return column.astype("Int64") if is_whole.all() else column
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = pa.array(column.astype("string"), pa.string())
    # Python 3.10 cannot write NUL, and R and pandas would cut the text at it.
    text = pc.replace_substring(text, "\0", "␀")
    # The csv module leaves a lone carriage return unquoted, and it would end the row.
    return guarded(pc.replace_substring_regex(text, r"\r\n?", "\n")).to_pandas()
