"""The forms in which word boxes are written: interest areas, letters, and region tables."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from relgaze.data.limits import MAX_BOX_FILE_BYTES, MAX_PREAMBLE_LINES
from relgaze.data.readers.eyelink.messages import NUMBER, to_number
from relgaze.data.text import Column, read_chunks, read_table
from relgaze.data.text.cells import split_line
from relgaze.errors import InputError

_EDGES = rf"({NUMBER})\s+({NUMBER})\s+({NUMBER})\s+({NUMBER})"
# A script that counts in floats writes 1.0.
_ID = r"(\d{1,9})(?:\.0+)?"
# In a file, the shape may follow the times at which it is shown, or be left out.
_RECTANGLE = re.compile(
    rf"(?:(?:[-+]?\d+\s+){{0,2}}(?:RECTANGLE|ELLIPSE)\s+)?{_ID}\s+{_EDGES}(?:\s+(.*))?$",
    re.IGNORECASE | re.ASCII,  # A no-break space groups thousands, and parts no numbers.
)
_FREEHAND = re.compile(
    rf"(?:[-+]?\d+\s+){{0,2}}FREEHAND\s+{_ID}"
    r"((?:\s+-?\d+(?:\.\d+)?,\s*-?\d+(?:\.\d+)?){3,})\s*(.*)",
    re.IGNORECASE,
)
_LETTER = re.compile(rf"REGION CHAR\s+(\d{{1,9}})\s+\d+\s+(?:(\S+)\s+)?{_EDGES}\s*$")
# A shape, or as many numbers as a box has edges.
_NO_TITLE = re.compile(r"RECTANGLE|ELLIPSE|FREEHAND|^(?:\D*\d+\b){4}", re.IGNORECASE)
_REGION_COLUMNS = [
    Column("WordID", number=True),
    Column("Word"),
    *(Column(edge, number=True) for edge in ("b_x1", "b_y1", "b_x2", "b_y2")),
]


class Box(NamedTuple):
    number: int
    text: str
    left: float
    top: float
    right: float
    bottom: float


def parse_interest_area(text: str) -> Box | None:
    """Read the bounds of an interest area, such as `RECTANGLE 1 20 340 95 420 The`."""
    if hit := _RECTANGLE.match(text):
        return _bounds(hit[1], hit[6], hit.groups()[1:5])
    if hit := _FREEHAND.match(text):
        return _bounds(hit[1], hit[3], hit[2].replace(",", " ").split())
    return None


def parse_letter(text: str) -> Box | None:
    """Read a letter's box from one of EyeTrack's `REGION CHAR` messages. A space has no text."""
    hit = _LETTER.match(text)
    return _bounds(hit[1], hit[2], hit.groups()[2:]) if hit else None


def join_letters(letters: Iterable[Box]) -> list[Box]:
    """Join the boxes of letters into those of words.

    A word's box takes in the space before it, as is usual in reading.
    """
    words: list[Box] = []
    last = None
    for letter in letters:
        before = last if last and last.top == letter.top else None
        if letter.text:
            word = letter._replace(number=len(words) + 1)
            if before:
                joined = words.pop() if before.text else before._replace(number=word.number)
                word = joined._replace(
                    text=joined.text + letter.text,
                    left=min(joined.left, letter.left),
                    right=max(joined.right, letter.right),
                )
            words.append(word)
        last = letter
    return words


def read_boxes(path: Path) -> list[Box]:
    """Read the boxes of an interest-area file, or of one of pyemread's region tables."""
    if path.name.lower().endswith(".region.csv"):
        table = read_table(path, _REGION_COLUMNS, keep_others=False, max_bytes=MAX_BOX_FILE_BYTES)
        for column in _REGION_COLUMNS:
            if column.number:
                table.refuse(table.rows[column.name].isna(), column.name, "is empty. Fill it in.")
        rows = table.rows[[column.name for column in _REGION_COLUMNS]].fillna({"Word": ""})
        return [Box(int(number), *rest) for number, *rest in rows.itertuples(index=False)]

    boxes: list[Box] = []
    titles: list[int] = []
    faults: list[int] = []
    lines = b"".join(read_chunks(path, max_bytes=MAX_BOX_FILE_BYTES)).decode("utf-8").split("\n")
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line.strip(",;") or line.startswith(("#", ";", "//")):
            continue
        if box := _saved_area(line):
            boxes.append(box)
        elif boxes or len(titles) == MAX_PREAMBLE_LINES or _NO_TITLE.search(line):
            faults.append(number)
            break
        else:
            titles.append(number)
    if faults or (titles and not boxes):
        raise InputError(
            f"{path}, line {(faults or titles)[0]} is no interest area. Write it as RECTANGLE, a "
            "number, the left, top, right and bottom without thousands separators, and the word."
        )
    return boxes


def _saved_area(line: str) -> Box | None:
    """Read a line of an interest-area file, which a spreadsheet may have saved again."""
    # Trackers leave a word's own quotes as they are. Only a spreadsheet doubles them.
    forms = [] if '""' in line and "\t" in line else [line]
    if first_cell := re.match(r"[^\s;,]+([\t;,])", line):
        forms.append("\t".join(split_line(line, first_cell[1])))
    for form in forms:
        if box := parse_interest_area(re.sub(r"^(?:!V\s+)?IAREA\s+", "", form)):
            return box
    return None


def _bounds(number: str, text: str | None, points: Iterable[str]) -> Box:
    values = list(map(to_number, points))
    xs, ys = values[::2], values[1::2]
    word = unicodedata.normalize("NFC", (text or "").strip())
    return Box(int(number), word, min(xs), min(ys), max(xs), max(ys))
