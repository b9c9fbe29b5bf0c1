"""The challenge's columns, and where to find them in a .dat, CSV or ARFF file."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

from relgaze.data.text import Column, TableLayout, find_headerless_layout, find_layout
from relgaze.errors import InputError, InputWarning

# fmt: off
FEATURES = (
    "fixcount", "firstPassCnt", "P1stFixation", "P2stFixation", "prevFixDur", "firstfixDur",
    "firstPassFixDur", "nextFixDur", "firstSaccLen", "lastSaccLen", "prevFixPos", "landingPos",
    "leavingPos", "totalFixDur", "meanFixDur", "nRegressFrom", "regressLen", "nextWordRegress",
    "regressDur", "pupilDiamMax", "pupilDiamLag", "timePrtctg",
)
# fmt: on

COLUMNS = (
    # The challenge's description calls the first two "#line" and "#assg".
    Column("lineNo", number=True, aliases=("line",)),
    Column("assgNo", number=True, aliases=("assg",)),
    *(Column(name, number=True) for name in (*FEATURES, "nWordsInTitle", "titleNo", "wordNo")),
    Column("label", required=False, aliases=("class", "target")),
)
"""In the order of a file without a header."""

_COMMENTS = ("#", "%")
# Fewer may be words in a title.
_NAMES_IN_A_HEADER = 3
_ARFF_START = re.compile(r"^[ \t]*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)
_ARFF_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)""", re.IGNORECASE)


def find_pascal_layout(path: Path, head: str) -> TableLayout:
    """Return the layout of a file that starts with `head`, whichever of the formats it has."""
    if not head.strip():
        raise InputError(f"{path} is empty. Give the PASCAL challenge's table.")
    if _ARFF_START.search(head):
        return _arff_layout(path, head)
    named = find_layout(head, COLUMNS, comments=_COMMENTS)
    if named and len(named.positions(COLUMNS)) >= _NAMES_IN_A_HEADER:
        return named
    numbered = find_headerless_layout(head, comments=_COMMENTS)
    width = len(numbered.headings) if numbered else 0
    if numbered and width in (len(COLUMNS), len(COLUMNS) - 1):
        return replace(numbered, headings=tuple(column.name for column in COLUMNS[:width]))
    found = f", and its rows have {width} cells" if numbered else ""
    raise InputError(
        f"{path} is not a PASCAL challenge table: it has no header with lineNo, assgNo, fixcount "
        f"and so on{found}. Without a header, rows need {len(COLUMNS)} numbers, or "
        f"{len(COLUMNS) - 1} without labels. Check that it is the right file."
    )


def warn_of_misnamed_labels(path: Path, layout: TableLayout) -> None:
    """Labels are optional, so a misspelt heading would otherwise lose them in silence."""
    last = replace(layout, headings=layout.headings[-1:])
    if (
        "label" not in layout.positions(COLUMNS)
        and last.headings[0]
        and not last.positions(COLUMNS)
    ):
        warnings.warn(
            f"{path} was read without labels. If its last column, {last.headings[0]!r}, holds "
            "them, rename it 'label'.",
            InputWarning,
            stacklevel=3,
        )


def _arff_layout(path: Path, head: str) -> TableLayout:
    lines = head.split("\n")
    headings = []
    for number, line in enumerate(lines, start=1):
        if attribute := _ARFF_ATTRIBUTE.match(line):
            headings.append(attribute[1].strip("'\""))
        elif line.strip().lower().startswith("@data"):
            rows = [row.strip() for row in lines[number:] if not row.lstrip().startswith(_COMMENTS)]
            first = next(filter(None, rows), "")
            if first.startswith("{"):
                raise InputError(f"{path} is sparse ARFF. Save it as ordinary ARFF, or as CSV.")
            separator = "," if "," in first else " "
            quote = "'" if any("'" in row for row in rows) else '"'
            return TableLayout(tuple(headings), separator, number, quote, _COMMENTS)
    raise InputError(f"{path} is ARFF without an @data line. It may be cut off: copy it again.")
