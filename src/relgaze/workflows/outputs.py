"""Checking where a result is to go, and writing the predictions table."""

import re
from pathlib import Path

import pandas as pd

from relgaze.data.files import check_writable, replacing
from relgaze.errors import InputError

_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)[-+=@\t\r]")


def check_output(out: Path, **inputs: Path) -> None:
    """Refuse, before long work, an `out` that cannot be written or is one of the named inputs."""
    check_writable(out)
    for role, path in inputs.items():
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(
                f"Writing to {out} would overwrite the {role}. Choose another name for the result."
            )


def write_predictions(predictions: pd.DataFrame, path: Path) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text_columns = predictions.select_dtypes(exclude="number")
    as_text = predictions.assign(**{name: predictions[name].map(_inert) for name in text_columns})
    with replacing(path) as draft:
        as_text.to_csv(draft, index=False, encoding="utf-8", lineterminator="\n")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
