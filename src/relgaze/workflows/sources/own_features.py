"""Columns of a user's words table, as numbers that describe each sentence to a model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from relgaze.data.features import OWN_PREFIX
from relgaze.data.text import Column
from relgaze.data.text.numbers import BadNumberError, NumberColumn, check_decimal_marks
from relgaze.errors import InputError, did_you_mean

_KEYS = ["participant", "trial", "sentence"]


def sentence_means(study: Path, words: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    """Average the columns `features` of a study's words table over each sentence.

    Returns:
        `participant, trial, sentence`, and each feature under its name after OWN_PREFIX.
    """
    if "label" in features:
        raise InputError("The label is what a model predicts, so --feature cannot name it.")
    for name in features:
        if name not in words or words[name].isna().all():
            raise InputError(
                f"The words table of {study} has no values in a column {name!r}, which --feature "
                f"or the model asks for.{did_you_mean(name, words.columns)} Add the column, and "
                "import the recordings again with --words."
            )
    numbers = {OWN_PREFIX + name: _as_numbers(study, words, name) for name in features}
    return words[_KEYS].assign(**numbers).groupby(_KEYS, as_index=False).mean()


def _as_numbers(study: Path, words: pd.DataFrame, name: str) -> pd.Series:
    """Read a column as a table's numbers are read, since a user's own are stored as text."""
    if pd.api.types.is_numeric_dtype(words[name]):
        return words[name].astype(float)
    cells = pa.array(words[name].astype("string").fillna("").tolist(), pa.string())
    column = NumberColumn(Column(name, number=True))
    try:
        values = column.convert(cells, np.arange(len(words)))
        check_decimal_marks([column], ",", None)
    except BadNumberError as error:
        row = words.iloc[error.cell.line]
        raise InputError(
            f"The words table of {study}, word {row['word']} of trial {row['trial']!r}, column "
            f"{name!r}: {error.cell.text!r} {error.problem} --feature takes only numbers."
        ) from None
    return pd.Series(values, words.index)
