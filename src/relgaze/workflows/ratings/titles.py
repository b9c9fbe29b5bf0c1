"""A study's pool of titles, and the ids that its ratings, form and sessions share."""

import unicodedata
from pathlib import Path

import pandas as pd

from relgaze.data.text import Column
from relgaze.data.text.spreadsheet import read_rows
from relgaze.errors import InputError
from relgaze.stimuli.sheets import read_sheet, sheet_path
from relgaze.workflows.config import load_config

_ID = Column("item", required=False, aliases=("id", "item id", "title id"))
_TEXT = Column("text", aliases=("sentence", "title"))
_COLUMNS = ["item", "text", "sentence", "topic"]


def study_titles(study: Path | str) -> pd.DataFrame:
    """Return `item, text, sentence, topic` for each title that is not for practice.

    `sentence` is the title's number in the sheet, as in a session's words. `item` is its id: the
    sheet's `item` or `id` cell, or else that number as text.

    Args:
        study: the study's folder.

    Raises:
        InputError: if the sheet is missing or has a fault.

    Example:
        >>> list(study_titles("my-study"))
        ['item', 'text', 'sentence', 'topic']
    """
    config = load_config(study)
    with config.decoding():
        sheet = read_sheet(study, "titles", config.tasks)
        cells = read_rows(sheet.path, (_ID, _TEXT), "titles")
    if sheet.faults:
        raise InputError(str(sheet.faults[0]))
    titles = [title for title in sheet.titles if not title.practice]
    ids = {title.row: cells[title.row].get("item", "") for title in titles}
    if not any(ids.values()):
        ids = {title.row: str(title.line.sentence) for title in titles}
    first_rows: dict[str, int] = {}
    for row, name in ids.items():
        if not name or first_rows.setdefault(name, row) != row:
            fault = f"has the id {name!r}, as in row {first_rows[name]}" if name else "has no id"
            raise InputError(f"{sheet.path}, row {row}: the title {fault}. Give it its own.")
    rows = [(ids[each.row], each.line.text, each.line.sentence, each.topic) for each in titles]
    return pd.DataFrame(rows, columns=_COLUMNS)


def titles_if_any(study: Path) -> pd.DataFrame:
    """`study_titles`, which is empty for a study that has no sheet of titles."""
    has_sheet = sheet_path(study, "titles", load_config(study).tasks).exists()
    return study_titles(study) if has_sheet else pd.DataFrame(columns=_COLUMNS)


def title_ids(texts: pd.Series, titles: pd.DataFrame) -> pd.Series:
    """The id of the title with each text, or missing if `titles` has none.

    Spaces are ignored, since a session stores words, and not what parted them.
    """
    ids = {
        _key(text): item
        for item, text in zip(titles["item"][::-1], titles["text"][::-1], strict=True)
    }
    return texts.map({text: ids.get(_key(text)) for text in texts.unique()}).astype(object)


def _key(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())
