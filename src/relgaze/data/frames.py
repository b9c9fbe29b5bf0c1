"""DataFrames in place of files. They go through the readers, and so meet the same checks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from relgaze.data.csv_output import write_csv
from relgaze.data.held_files import temporary_folder
from relgaze.errors import InputError

TableOrPath: TypeAlias = pd.DataFrame | str | PathLike[str]


@contextmanager
def as_file(given: TableOrPath, argument: str) -> Iterator[Path]:
    """Yield the path that was given, or that of a temporary copy of a DataFrame.

    Errors and warnings in the block then speak of the `argument`, and of rows from 0 as in `iloc`.
    """
    if isinstance(given, str | PathLike):
        yield Path(given)
        return
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"{argument} must be a path or a DataFrame, not {type(given).__name__}.")
    has_keys = any(name and name not in given for name in given.index.names)
    with temporary_folder() as folder:
        path = Path(folder, f"{argument}.csv")
        write_csv(given.reset_index() if has_keys else given, path)

        def reworded(message: object) -> str:
            text = str(message).replace(str(path), f"The DataFrame {argument}")
            return re.sub(r"\bline (\d[\d,]*\d|\d)", _as_row, text)

        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                yield path
        except InputError as error:
            raise InputError(reworded(error)) from None
    for warning in caught:
        warnings.warn(reworded(warning.message), warning.category, stacklevel=3)


def _as_row(line: re.Match[str]) -> str:
    return f"row {int(line[1].replace(',', '')) - 2}"
