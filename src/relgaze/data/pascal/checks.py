"""Refuse a table whose values cannot be the challenge's, and name the cell."""

from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.pascal.columns import FEATURES
from relgaze.data.text import Table
from relgaze.data.text.numbers import MISSING
from relgaze.data.text.rows import warn_of_cut_off_row
from relgaze.errors import InputError

LABELS = ("I", "R", "C")
"""In the order of their codes, 0 to 2."""

_FLAGS = ("P1stFixation", "P2stFixation", "nextWordRegress")
_COUNTS = ("fixcount", "firstPassCnt", "nRegressFrom")
_SIGNED = ("pupilDiamMax", "pupilDiamLag")
# Far above the challenge's values: an hour in milliseconds is 3.6e6, and screens have ten lines.
_MAX_VALUE = 1e9
_MAX_SENTENCE = 100
_SENTENCE = ["assgNo", "titleNo"]


def checked_rows(table: Table) -> pd.DataFrame:
    """Check the rows, and return them with `label` as each sentence's code from 0, or NaN."""
    table = _without_cut_off_row(table)
    if table.rows.empty:
        raise InputError(f"{table.path} has no rows of data. Give at least one trial.")
    _check_numbering(table)
    _check_features(table)
    _check_duplicates(table)
    rows = table.rows.assign(label=_label_codes(table))
    for column, what in (("label", "label"), ("nWordsInTitle", "word count")):
        rows[column] = _shared_by_sentence(table, rows[column], what)
    table.refuse(
        rows["wordNo"] > rows["nWordsInTitle"],
        "wordNo",
        "is beyond the sentence's last word, which nWordsInTitle gives. Correct one of them.",
    )
    return rows


def _without_cut_off_row(table: Table) -> Table:
    """A file cut off just after its last separator has a last row that only looks complete."""
    is_empty = table.rows.iloc[:, -1].isna().to_numpy()
    if table.lacks_final_line_end and len(is_empty) > 1 and is_empty[-1] and is_empty.sum() == 1:
        warn_of_cut_off_row(table.path, table.rows.index[-1])
        return replace(table, rows=table.rows.iloc[:-1])
    return table


def _check_numbering(table: Table) -> None:
    rows = table.rows
    for column in ("lineNo", *_SENTENCE):
        table.refuse(rows[column].isna(), column, "is empty. Fill it in, or remove the row.")
    for column, least, most in (
        ("lineNo", 0, _MAX_VALUE),
        ("assgNo", 0, _MAX_VALUE),
        ("titleNo", 1, _MAX_SENTENCE),
        ("nWordsInTitle", 1, _MAX_VALUE),
        ("wordNo", 1, _MAX_VALUE),
    ):
        values = rows[column]
        table.refuse(values % 1 > 0, column, "is not a whole number. Correct it.")
        table.refuse(values < least, column, f"is less than {least}. Correct it.")
        table.refuse(values > most, column, f"is more than {most:,.0f}. Correct it.")


def _check_features(table: Table) -> None:
    remedy = "Correct it, or leave it empty."
    for column in FEATURES:
        values = table.rows[column]
        if column in _FLAGS:
            is_flag = values.isin([0, 1]) | values.isna()
            table.refuse(~is_flag, column, f"is neither 0 nor 1. {remedy}")
        if column not in _SIGNED:
            table.refuse(values < 0, column, f"is negative. {remedy}")
        if column in _COUNTS:
            table.refuse(values % 1 > 0, column, f"is not a whole number. {remedy}")
        table.refuse(values.abs() > _MAX_VALUE, column, f"is too large to be real. {remedy}")


def _check_duplicates(table: Table) -> None:
    numbers = table.rows["lineNo"]
    if (is_repeat := numbers.duplicated()).any():
        line = is_repeat.idxmax()
        earlier = (numbers == numbers[line]).idxmax()
        raise table.error(
            line,
            "lineNo",
            f"is also on line {earlier}. Remove the duplicated row. If two tables were joined, "
            "number their rows and trials on from each other.",
        )


def _label_codes(table: Table) -> pd.Series:
    if "label" not in table.rows:
        return pd.Series(np.nan, index=table.rows.index)
    text = table.rows["label"].fillna("").astype(str).str.lower()
    # Programs that hold the codes as floats write "1.0".
    text = text.str.replace(r"^(\d)[.,]0*(e\+?0+)?$", r"\1", regex=True)
    codes = {key: code for code, name in enumerate(LABELS) for key in (str(code), name.lower())}
    table.refuse(
        ~text.isin([*codes, *MISSING]),
        "label",
        "is not a label. Use 0 or I for irrelevant, 1 or R for relevant, 2 or C for correct, "
        "or leave the cell empty.",
    )
    return text.map(codes).astype(float)


def _shared_by_sentence(table: Table, values: pd.Series, what: str) -> pd.Series:
    """`values`, with each sentence's one value on all of its rows."""
    sentences = [table.rows[column] for column in _SENTENCE]
    shared = values.groupby(sentences).transform("first")
    if (differs := values.notna() & (values != shared)).any():
        line = differs.idxmax()
        trial, sentence = (column[line] for column in sentences)
        earlier = ((sentences[0] == trial) & (sentences[1] == sentence) & values.notna()).idxmax()
        raise table.error(
            line,
            str(values.name),
            f"differs from line {earlier}, though both are sentence {sentence:.0f} of trial "
            f"{trial:.0f}. A sentence has one {what}: correct the wrong one.",
        )
    return shared
