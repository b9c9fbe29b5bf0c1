"""Find a mapping's columns in the first lines of a file."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from relgaze.data.limits import MAX_NUMBER, MAX_PREAMBLE_LINES
from relgaze.data.readers.mappings.settings import COLUMN_SETTINGS, PREFIXES, ColumnMapping
from relgaze.data.readers.scroll_column import SCROLL_COLUMN
from relgaze.data.text import Column, TableLayout, find_headerless_layout, find_layout
from relgaze.data.text.cells import split_line
from relgaze.data.text.layout import SEPARATORS, heading_key

_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}(?:[ T]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)?")
_BARE_TUPLE = re.compile(r"(?:^|,) *[(\[][^()\[\]\n\"]*,[^()\[\]\n\"]*[)\]]", re.MULTILINE)
_ROWS_LOOKED_AT = 200


@dataclass(frozen=True)
class Match:
    """A mapping that fits a file.

    Attributes:
        columns: those that the file has, under the names of their settings. Time is `time_ms`.
    """

    mapping: ColumnMapping
    layout: TableLayout
    columns: list[Column]

    def positions(self) -> dict[str, int]:
        """Return where each column stands in a row, from 0."""
        return {name: cells[0] for name, cells in self.layout.positions(self.columns).items()}


def match(head: str, mapping: ColumnMapping) -> Match | None:
    """Fit a mapping to the file that starts with `head`, or return None if it describes another."""
    columns = mapped_columns(mapping, head)
    layout = find_layout(head, columns) if mapping.header else find_headerless_layout(head)
    if layout is None or layout.lacks(columns):
        return None
    found = layout.positions(columns)
    eyes = [eye for eye in PREFIXES if f"{eye}x" in found and f"{eye}y" in found]
    if not (eyes and _is_signed(layout, mapping) and _differs_by_row(head, layout, mapping)):
        return None
    absent = tuple(eye for eye in PREFIXES[1:] if eye not in eyes)
    columns = [each for each in columns if each.name in found and not each.name.startswith(absent)]
    for eye in eyes:
        if found[f"{eye}x"] == found[f"{eye}y"]:
            element = {f"{eye}x": 0, f"{eye}y": 1}
            columns = [
                replace(each, element=element.get(each.name, each.element)) for each in columns
            ]
    if layout.separator == "," and any(each.element is not None for each in columns):
        rows = "\n".join(first_rows(head, layout))
        layout = replace(layout, has_bare_tuples=bool(_BARE_TUPLE.search(rows)))
    return Match(mapping, layout, columns)


def mapped_columns(mapping: ColumnMapping, head: str = "") -> list[Column]:
    """Return the columns that a mapping names, with its patterns matched against `head`."""
    # An ordinary number is lost only as the reader decides, by x and y together.
    words = tuple(
        code
        for code in mapping.missing
        if (number := as_number(code)) is None or abs(number) > MAX_NUMBER
    )
    numbers = {"pupil", "x", "y", "end", "duration"}
    if mapping.min_validity is not None:
        numbers.add("validity")
    columns = [Column("time_ms", number=True, aliases=_headings(mapping.time, head), by_name=False)]
    for name in COLUMN_SETTINGS:
        if heading := getattr(mapping, name):
            part = name.rpartition("_")[2]
            is_number = part in numbers
            missing = words if is_number or name in ("trial", "message") else ()
            columns.append(
                Column(
                    name,
                    number=is_number,
                    required=not mapping.may_lack(name),
                    aliases=_headings(heading, head),
                    by_name=False,
                    compact=not is_number,
                    missing=missing + (mapping.no_message if name == "message" else ()),
                    is_small=part in ("x", "y") and mapping.coordinates == "normalised",
                )
            )
    scroll = replace(
        SCROLL_COLUMN, missing=tuple(code for code in mapping.missing if as_number(code) != 0)
    )
    if mapping.scroll_y:
        headings = _headings(mapping.scroll_y, head)
        scroll = replace(scroll, aliases=headings, by_name=False, required=True)
    return [*columns, scroll]


def first_rows(head: str, layout: TableLayout) -> list[str]:
    """Return the first lines below the header, without those that are empty."""
    stop = layout.skipped_lines + _ROWS_LOOKED_AT
    lines = head.split("\n", stop)[layout.skipped_lines : stop]
    return [line for line in lines if line.strip(f' "{layout.separator}')]


def as_number(cell: str) -> float | None:
    """Return the number in a cell, with a decimal point or comma, or None if it holds none."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _headings(setting: str, head: str) -> tuple[str, ...]:
    """List the headings that a setting stands for, the best first."""
    headings = [setting]
    for alternative in setting.split(" | "):
        headings.append(alternative)
        if "*" in (pattern := _DATE.sub("*", alternative)):
            headings += _matching(pattern.casefold(), head)
    return tuple(dict.fromkeys(headings))


def _matching(pattern: str, head: str) -> Iterator[str]:
    longest = max(pattern.split("*"), key=len)
    glob = re.sub(r"[\[?]", r"[\g<0>]", pattern)
    for line in head.split("\n", MAX_PREAMBLE_LINES)[:MAX_PREAMBLE_LINES]:
        if longest in line.casefold():
            for separator in SEPARATORS:
                for cell in map(str.strip, split_line(line, separator)):
                    if fnmatch.fnmatchcase(cell.casefold(), glob):
                        yield cell


def _is_signed(layout: TableLayout, mapping: ColumnMapping) -> bool:
    keys, wanted = (list(map(heading_key, each)) for each in (layout.headings, mapping.signature))
    return any(keys[at : at + len(wanted)] == wanted for at in range(len(keys)))


def _differs_by_row(head: str, layout: TableLayout, mapping: ColumnMapping) -> bool:
    if not mapping.distinct:
        return True
    column = Column("distinct", aliases=_headings(mapping.distinct, head), by_name=False)
    if not (found := layout.positions([column])):
        return False
    at = found["distinct"][0]
    rows = [split_line(line, layout.separator)[at : at + 1] for line in first_rows(head, layout)]
    return all(before != after for before, after in pairwise(rows))
