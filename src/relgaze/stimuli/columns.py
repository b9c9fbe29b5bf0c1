"""The columns of a task's sheet, and where its further columns go in the results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from relgaze.data.text import Column
from relgaze.data.text.spreadsheet import Rows
from relgaze.stimuli.result_columns import is_result_column
from relgaze.stimuli.settings import Task

_ITEM = Column("item", aliases=("item id", "item no", "item number", "trial"))
_TEXT = Column("text", aliases=("sentence", "title"))
_PROMPT = Column("prompt", aliases=("question",))
_LABEL = Column("label", aliases=("relevance",))
_CONDITION = Column("condition", required=False)
_PRACTICE = Column("practice", required=False)
_OF_PRESETS = {
    "question": (replace(_ITEM, required=False), _PROMPT, _TEXT, _LABEL, _PRACTICE),
    # Interest trials share a prompt, so only their names tell them apart.
    "search": (_ITEM, _PROMPT, _TEXT, _LABEL, _PRACTICE, replace(_CONDITION, required=True)),
    "titles": (_TEXT, Column("topic", required=False, aliases=("category",)), _PRACTICE),
}
_OF_ANY_LAYOUT = (
    _ITEM,
    Column("prompt", required=False, aliases=("question", "query")),
    replace(_LABEL, required=False),
    _CONDITION,
    Column("list", required=False),
    Column("block", required=False),
    replace(_PRACTICE, aliases=("practise",)),
)
_OF_LAYOUTS = {
    "list": (_TEXT,),
    "passage": (replace(_TEXT, keeps_breaks=True), Column("paragraph", required=False)),
    "results": (
        Column("text", aliases=("snippet", "sentence")),
        Column("heading", required=False, aliases=("title",)),
        Column("source", required=False, aliases=("url",)),
    ),
}


def sheet_columns(task: str, settings: Task) -> tuple[Column, ...]:
    """Return the columns that shape a task's trials. Any other is a further column."""
    if task in _OF_PRESETS:
        return _OF_PRESETS[task]
    return (*_OF_ANY_LAYOUT, *_OF_LAYOUTS[settings.layout])


def further_columns(rows: Rows, columns: Sequence[Column]) -> dict[str, str]:
    """Return each further column that holds anything, with its name in the results."""
    known = {column.name for column in columns}
    headings = [name for name in next(iter(rows.values())) if name not in known]
    names: dict[str, str] = {}
    for heading in headings:
        if not any(cells[heading] for cells in rows.values()):
            continue
        name = heading
        while is_result_column(name) or name in names.values() or heading != name in headings:
            name = f"sheet_{name}"
        names[heading] = name
    return names


def holds_for_whole_items(heading: str, items: Iterable[Rows]) -> bool:
    """Tell whether each item has one value in a column: in all its rows, or in its first alone."""
    for rows in items:
        first, *others = (cells[heading] for cells in rows.values())
        if set(others) not in (set(), {""}, {first}):
            return False
    return True
