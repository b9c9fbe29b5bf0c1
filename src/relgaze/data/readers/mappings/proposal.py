"""Guess a mapping for a table that no reader knows, for a lab to check and edit."""

import json
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.data.limits import MAX_PREAMBLE_LINES
from relgaze.data.readers.mappings.matching import as_number, first_rows
from relgaze.data.text import TableLayout, find_headerless_layout
from relgaze.data.text.cells import split_line
from relgaze.data.text.layout import SEPARATORS

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TUPLE = re.compile(r"[(\[]\s*([^\s,]+)\s*,\s*([^\s,]+)\s*[)\]]")
_BARE_TUPLE = re.compile(r'(?<![^,])[(\[][^()\[\]"]*,[^()\[\]"]*[)\]]')
_UNITS = {"ms": 1.0, "s": 1e3, "us": 1e-3, "ns": 1e-6}
_USUAL_INTERVAL_MS, _USUAL_FIXATION_MS = 8, 250
_GAZE = {"gaze", "g", "por", "pog", "point", "fix", "fixation", "screen", "display"}
_NOT_GAZE = {"mouse", "cursor", "target", "head", "pupil", "origin", "camera", "vector", "velocity"}
_NAMED_BY = {
    "trial": {"trial"},
    "participant": {"participant", "subject", "subj"},
    "item": {"item", "stimulus"},
    "message": {"message", "msg"},
}

_Cells = dict[str, list[str]]
_Line = tuple[str, str, str]
"""A setting, its value, and a remark on it."""


def proposed_mapping(head: str) -> str | None:
    """Return YAML for config.yaml, or None if `head` starts no table with time, x and y."""
    layout = _layout(head)
    if layout is None:
        return None
    rows = [_split(line, layout.separator) for line in first_rows(head, layout)]
    rows = [row for row in rows if len(row) == len(layout.headings)]
    cells = {name: [row[at] for row in rows] for at, name in enumerate(layout.headings) if name}
    lines = list(_guesses(cells))
    if not lines:
        return None
    if layout.header is None:
        lines.insert(0, ("header", "false", "so the columns are numbered from 1"))
    return "".join(
        [
            "# Guessed from the headings and the first rows: check each line. In config.yaml, it\n",
            "# takes the place of any `columns` under `readers`.\n",
            "readers:\n  columns:\n",
            *(f"    {name}: {value}{why and '  # ' + why}\n" for name, value, why in lines),
        ]
    )


def _split(line: str, separator: str) -> list[str]:
    quoted = _BARE_TUPLE.sub(r'"\g<0>"', line) if separator == "," else line
    return [cell.strip() for cell in split_line(quoted, separator)]


def _layout(head: str) -> TableLayout | None:
    """Find the line without numbers that is as wide as most rows, or else a bare table."""
    lines = head.split("\n", MAX_PREAMBLE_LINES)[:MAX_PREAMBLE_LINES]
    # The comma comes late, since it may be the decimal mark.
    for separator in sorted(SEPARATORS, key=lambda separator: separator in ", "):
        split = [_split(line, separator) for line in lines]
        has_number = [any(as_number(cell) is not None for cell in cells) for cells in split]
        widths = Counter(len(cells) for cells, row in zip(split, has_number, strict=True) if row)
        if widths and (width := widths.most_common(1)[0][0]) > 1:
            for at, cells in enumerate(split):
                is_wide = len(cells) == width and sum(map(bool, cells)) > width / 2
                if is_wide and has_number[at]:
                    break
                if is_wide:
                    return TableLayout(tuple(cells), separator, at + 1, header=lines[at])
    return find_headerless_layout(head)


def _guesses(cells: _Cells) -> Iterator[_Line]:
    words = {name: {word.lower() for word in _WORD.findall(name)} for name in cells}
    numbers = {name: found for name, column in cells.items() if len(found := _numbers(column))}
    plain = [name for name in numbers if not _holds_tuples(cells[name])]
    rising = [name for name in plain if _rises(numbers[name])]
    times = [name for name in plain if re.search(r"(?i)time|stamp|start|onset|^t$|^ts$", name)]
    time = next(iter([name for name in times if name in rising] or times or rising), None)
    others = [name for name in numbers if name != time]
    gaze = _gaze(others, words, cells)
    if time is None or not gaze:
        return
    yield "time", _quoted(time), ""
    length = None
    if words[time] & {"start", "onset"}:
        length = next((name for name in others if words[name] & {"end", "duration", "dur"}), None)
    usual_ms = _USUAL_FIXATION_MS if length else _USUAL_INTERVAL_MS
    yield "time_unit", _unit(words[time], np.diff(numbers[time]), usual_ms), "s, ms, us or ns"
    if length:
        gaze = dict(zip("xy", gaze.values(), strict=False))
        if "end" in words[length]:
            yield "end", _quoted(length), "each row is a fixation"
        else:
            yield "duration", _quoted(length), "each row is a fixation"
            yield "duration_unit", _unit(words[length], numbers[length], usual_ms), ""
    yield from ((setting, _quoted(name), "") for setting, name in gaze.items())

    validities = {
        f"{eye}validity": name
        for name in reversed(cells)
        if re.search("(?i)valid", name) and "pupil" not in words[name]
        if f"{(eye := _eye(words[name]))}x" in gaze
    }
    yield from ((setting, _quoted(name), "") for setting, name in sorted(validities.items()))
    if validities:
        codes = Counter(cells[next(iter(validities.values()))])
        yield "valid", f"[{_quoted(codes.most_common(1)[0][0])}]", "the commonest code"
    positions = np.concatenate([numbers[name] for name in gaze.values()])
    if np.median(np.abs(positions)) <= 1.5:
        yield "coordinates", "normalised", "this needs screen.size_px, such as [1920, 1080]"
    yield "origin", "top-left", "or bottom-left, centre, centre-y-down"
    yield "missing", "[]", "any codes for lost gaze, such as [0, -1]"
    for setting, names in _NAMED_BY.items():
        if name := next((name for name in cells if words[name] & names and name != time), None):
            yield setting, _quoted(name), ""


def _gaze(names: list[str], words: dict[str, set[str]], cells: _Cells) -> dict[str, str]:
    """Pick the columns of gaze, by setting: each eye's if the headings name eyes."""
    likely = [name for name in names if not words[name] & _NOT_GAZE]
    likely.sort(key=lambda name: not words[name] & _GAZE)
    found: dict[str, str] = {}
    for name in likely:
        last = re.sub(r"\W*[(\[].*", "", name)[-1:].lower()
        axes = [axis for axis in "xy" if axis in words[name] or axis == last]
        for axis in "xy" if _holds_tuples(cells[name]) else axes[:1]:
            found.setdefault(_eye(words[name]) + axis, name)
    whole = [eye for eye in ("left_", "right_", "") if f"{eye}x" in found and f"{eye}y" in found]
    eyes = [eye for eye in whole if eye] or whole
    if not eyes:
        return dict(zip("xy", likely, strict=False)) if len(likely) > 1 else {}
    return {eye + axis: found[eye + axis] for eye in eyes for axis in "xy"}


def _eye(words: set[str]) -> str:
    return next((f"{eye}_" for eye in ("left", "right") if words & {eye, eye[0]}), "")


def _holds_tuples(cells: list[str]) -> bool:
    return any(_TUPLE.fullmatch(cell) for cell in cells)


def _numbers(cells: list[str]) -> Floats:
    """Return a column's finite numbers, of which a tuple gives its first."""
    firsts = (found[1] if (found := _TUPLE.fullmatch(cell)) else cell for cell in cells)
    values = np.array([as_number(cell) for cell in firsts], dtype=float)
    return values[np.isfinite(values)]


def _rises(values: Floats) -> bool:
    return len(values) > 1 and bool((np.diff(values) > 0).mean() > 0.8)


def _unit(words: set[str], lengths: Floats, usual_ms: float) -> str:
    """Return the unit that a heading names, or else the one that makes `lengths` most usual."""
    if named := [unit for unit in _UNITS if unit in words]:
        return named[0]
    typical = np.median(lengths[lengths > 0]) if (lengths > 0).any() else usual_ms
    return min(_UNITS, key=lambda unit: abs(np.log(typical * _UNITS[unit] / usual_ms)))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
