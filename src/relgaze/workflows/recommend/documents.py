"""A user's own table of documents to rank."""

from pathlib import Path

import pandas as pd

from relgaze.data.text import Column, read_table
from relgaze.data.text.archive import is_workbook
from relgaze.data.text.spreadsheet import read_workbook
from relgaze.errors import InputError

_COLUMNS = (
    Column("text", aliases=("title", "document")),
    Column("item", required=False, aliases=("id", "item id", "document id", "doi")),
    Column("abstract", required=False, aliases=("summary",)),
)


def read_documents(path: Path) -> pd.DataFrame:
    """`item, text, abstract`. Without ids in the file, `item` names the line."""
    if is_workbook(path):
        table = read_workbook(path, _COLUMNS, "documents")
    else:
        table = read_table(path, _COLUMNS, keep_others=False, short_rows=True)
    rows = table.rows
    if rows.empty:
        raise InputError(f"{path} has no documents. Put one on each row, under the heading text.")
    table.refuse(rows["text"].isna(), "text", "is empty. Give the text, or delete the row.")
    if "item" in rows:
        table.refuse(rows["item"].isna(), "item", "is empty. Give every document an id.")
        table.refuse(rows["item"].duplicated(), "item", "is an earlier row's id. Give it its own.")
    else:
        rows = rows.assign(item=[f"line {line}" for line in rows.index])
    return rows.reindex(columns=["item", "text", "abstract"]).astype(object).reset_index(drop=True)
