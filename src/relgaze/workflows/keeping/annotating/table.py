"""Reading a table of annotations: which columns are its keys, and which it gives."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.data.readers import checks
from relgaze.data.store.annotations import as_text
from relgaze.data.text import Column, Table, find_layout, read_head, read_table
from relgaze.data.text.archive import is_workbook
from relgaze.data.text.layout import heading_key
from relgaze.data.text.spreadsheet import read_workbook
from relgaze.data.variables import nearly_numeric, typed_variables
from relgaze.data.wording import first_few, listed
from relgaze.errors import InputError, did_you_mean, warn
from relgaze.stimuli.result_columns import is_result_column

TRIAL_KEYS = ("participant", "session", "task", "item", "trial")
WORD_KEYS = ("sentence", "word", "text")
_COUNTS = ("session", "sentence", "word", "line")
_ALIASES = {"participant": ("subject", "participant id", "subject id"), "item": ("item id",)}
# Of the columns that relgaze knows, these are the user's to give.
_GIVEN = (
    *("label", "region", "layout", "condition", "correct", "status", "item", "sentence"),
    *("block", "list", "group", "visit", "prompt", "response", "response_ms", "position"),
)
_DIGITS = r"\d+([.,]0+)?"


@dataclass(frozen=True, eq=False)
class Annotations:
    """A table whose cells are text, with None for an empty one.

    Attributes:
        keys: the columns that say which trials or words a row is about.
        given: the columns to add or replace.
    """

    table: Table
    keys: list[str]
    given: list[str]

    @property
    def rows(self) -> pd.DataFrame:
        return self.table.rows

    def describe(self, line: int) -> str:
        """Name a row by its place and its keys."""
        cells = self.rows.loc[line, self.keys].dropna()
        return f"line {line} ({', '.join(f'{key} {cell[:40]!r}' for key, cell in cells.items())})"


def read_annotations(
    path: Path, by: Sequence[str], known: Collection[str], has_conditions: bool
) -> Annotations:
    """Read a text file or a workbook.

    Args:
        by: the keys. If there are none, they are those of the usual ones that the table has.
        known: the study's columns. A heading that differs from one only in spelling means it.
        has_conditions: the study's trials have conditions, which then tell the versions of an item
            apart in a table about words.
    """
    table = _read(path, by, known)
    rows = table.rows
    keys = [_key(name, table, known) for name in by] or _usual_keys(rows, has_conditions)
    keys = list(dict.fromkeys(keys))
    if not keys:
        raise _without_keys(path)
    others = [name for name in rows if name not in keys]
    made = [name for name in others if name not in _GIVEN and _is_made(name)]
    if not (given := [name for name in others if name not in made]):
        raise InputError(
            f"{path} has no column to add: {listed(keys)} say what a row is about"
            + (f", and relgaze itself makes {first_few(made)}" if made else "")
            + ". Add a column such as label, or name the keys with --by."
        )
    if made:
        warn(
            f"{path}: left out {first_few(made, 5)}, which relgaze itself makes. If such a "
            "column is your own, rename it."
        )
    checks.require_rows(table, "annotations")
    _check_keys(table, keys)
    _check_given(table, given)
    typed = typed_variables(rows[given])
    _refuse_sums(table, keys, typed)
    for name, cell in nearly_numeric(typed).items():
        warn(f"{path}: the column {name} stays text, because {cell!r} is not plainly a number.")
    cells = {name: as_text(typed[name] if name in given else rows[name]) for name in keys + given}
    return Annotations(replace(table, rows=pd.DataFrame(cells)), keys, given)


def _read(path: Path, by: Sequence[str], known: Collection[str]) -> Table:
    names = dict.fromkeys([*TRIAL_KEYS, *WORD_KEYS, *_GIVEN])
    columns = [Column(name, required=False, aliases=_ALIASES.get(name, ())) for name in names]
    taken = {heading_key(heading) for column in columns for heading in column.headings}
    for name in (*known, *by):
        if heading_key(name) and heading_key(name) not in taken:
            columns.append(Column(name, required=False))
            taken.add(heading_key(name))
    if is_workbook(path):
        table = read_workbook(path, columns, "annotations")
    else:
        head = read_head(path)
        if not head.strip() or find_layout(head, columns) is None:
            raise _without_keys(path)
        table = read_table(path, columns, short_rows=True)
    # R and pandas write their row numbers under no heading.
    headings = {name: each for name, each in table.headings.items() if not _is_unnamed(name)}
    rows = table.rows[list(headings)]
    is_spelt = "word" in rows and "text" not in rows and _holds_text(rows["word"])
    renamed = {"word": "text"} if is_spelt else {}
    headings = {renamed.get(name, name): heading for name, heading in headings.items()}
    return Table(path, rows.rename(columns=renamed), headings)


def _is_unnamed(name: str) -> bool:
    return name.startswith(("Unnamed: ", "column ")) and name.split()[-1].isdigit()


def _holds_text(cells: pd.Series) -> bool:
    filled = cells.dropna().astype("string")
    return bool(len(filled) and filled.str.fullmatch(_DIGITS).mean() < 0.5)


def _without_keys(path: Path) -> InputError:
    return InputError(
        f"{path} has no header row that says what its rows are about. Give it one or more of the "
        f"columns {listed([*TRIAL_KEYS, *WORD_KEYS], 'or')}, or name other keys with --by."
    )


def _usual_keys(rows: pd.DataFrame, has_conditions: bool) -> list[str]:
    of_words = checks.present(rows, *WORD_KEYS)
    versions = ["condition"] if of_words and has_conditions else []
    return [*checks.present(rows, *TRIAL_KEYS, *versions), *of_words]


def _key(name: str, table: Table, known: Collection[str]) -> str:
    """Return the column that --by names."""
    columns = {heading_key(heading): column for column, heading in table.headings.items()}
    columns |= {heading_key(column): column for column in table.headings}
    if (column := columns.get(heading_key(name))) is None:
        raise InputError(
            f"--by names {name!r}, and {table.path} has no such column."
            f"{did_you_mean(name, table.headings)} Choose from: {', '.join(table.headings)}."
        )
    if column not in known:
        raise InputError(
            f"--by names {name!r}, which the study's trials and words do not have."
            f"{did_you_mean(name, known)} Name columns of results/trials.csv or results/words.csv."
        )
    return column


def _is_made(name: str) -> bool:
    # No column of these tables reaches the predictions, so p_cloze clashes with no probability.
    return name == "unreliable" or (is_result_column(name) and not name.startswith("p_"))


def _check_keys(table: Table, keys: list[str]) -> None:
    rows = table.rows
    for name in checks.present(rows[keys], *_COUNTS):
        rows[name] = _counts(table, name)
    # In a table of results, a word may be in no sentence, and a trial may have no item.
    may_be_empty = {"sentence", "text"} if "word" in keys else set()
    may_be_empty |= {"item", "condition"} if "trial" in keys else set()
    checks.require_cells(table, *(name for name in keys if name not in may_be_empty))


def _refuse_sums(table: Table, keys: list[str], given: pd.DataFrame) -> None:
    """Refuse a spreadsheet's last row of sums. Only its numbers tell it from the word "total"."""
    last, numbers = table.rows.iloc[-1], given.select_dtypes("number").astype(float)
    named = [key for key in keys if str(last[key]).casefold().rstrip(":") in checks.SUMS]
    above = numbers.iloc[:-1]
    if not named or len(above) < 2:
        return
    # A sheet may show a mean rounded.
    if np.isclose([above.sum(), above.mean()], numbers.iloc[-1], rtol=0.005).any():
        cause = "sums up the rows above it. Remove this row or, if it is a real one, move it up."
        raise table.error(table.rows.index[-1], named[0], cause)


def _check_given(table: Table, given: list[str]) -> None:
    rows = table.rows
    if "label" in given:
        rows["label"] = rows["label"].mask(rows["label"] == "NA")
        checks.respell_labels(table)
    for name in checks.present(rows[given], "condition", "region"):
        names = rows[name].dropna().drop_duplicates().astype("string")
        plain = names.str.normalize("NFKC").str.casefold().str.removesuffix(".")
        if len(twins := names[plain.duplicated()]):
            warn(
                f"{table.path}, line {twins.index[0]}: the {name} {twins.iloc[0]!r} is spelled "
                "nearly as an earlier one, and counts as another. If it is not, spell them alike."
            )
    if "sentence" in given:
        rows["sentence"] = _counts(table, "sentence")
    if "layout" in given:
        layouts = rows["layout"].astype("string").str.lower()
        is_wrong = layouts.notna() & ~layouts.isin(["list", "passage"])
        table.refuse(is_wrong, "layout", "is no layout. Write list or passage.")
        rows["layout"] = layouts


def _counts(table: Table, name: str) -> pd.Series:
    cells = table.rows[name].astype("string").replace("NA", None).str.normalize("NFKC")
    is_wrong = cells.notna() & ~cells.str.fullmatch(r"[0-9]{1,9}([.,]0+)?").fillna(False)
    table.refuse(is_wrong, name, "is not a count such as 1, 2 or 3. Correct it.")
    return pd.to_numeric(cells.str.replace(r"[.,]0+", "", regex=True)).astype("Int64")
