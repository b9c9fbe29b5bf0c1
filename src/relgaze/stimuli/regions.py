"""Regions that a sheet marks in its text, as in "She saw [the old man]{target} leave"."""

import re
from collections.abc import Callable, Sequence

from relgaze.stimuli.trial import Line, Region
from relgaze.stimuli.words import SEPARATOR

MARK = re.compile(r"\[([^\[\]]*)\]\{([^{}]*)\}")
# What is left of a mark that lacks a bracket, has a space too many, or lies in another.
_BROKEN = re.compile(r"\] *\{|\[[^\[\]]*\{[^{}]*\}|\][^\W\d]+\}")


def without_marks(marked: str, add_fault: Callable[[str], None]) -> tuple[str, tuple[Region, ...]]:
    """Return the text as it is shown, and its regions."""
    shown, regions, end = "", [], 0
    for mark in MARK.finditer(marked):
        shown += marked[end : mark.start()]
        words, name, end = mark[1], mark[2].strip(), mark.end()
        after = marked[end : end + 2].removeprefix("[")[:1]
        if not (name and _size(words)):
            add_fault(f"{mark[0]!r} lacks its words or its name. Write [the words]{{name}}.")
        elif _is_within_word(shown[-1:], words[0]) or _is_within_word(words[-1], after):
            add_fault(f"{mark[0]!r} marks part of a word. Put the brackets around whole words.")
        regions.append(Region(name, _size(shown), _size(shown + words)))
        shown += words
    shown += marked[end:]
    if broken := _BROKEN.search(shown):
        add_fault(
            f"{broken[0]!r} looks like part of a region's mark. Write [the words]{{name}}, and no "
            "mark within another."
        )
    return shown, tuple(regions)


def regions_of(line: Line, words: Sequence[str]) -> list[str | None]:
    """Name the region of each of the words that a line's text was set in, in reading order."""
    names, start = [], 0
    for word in words:
        stop = start + _size(word)
        overlaps = {min(stop, each.stop) - max(start, each.start): each for each in line.regions}
        most = max(overlaps, default=0)
        names.append(overlaps[most].name if most > 0 else None)
        start = stop
    return names


def _is_within_word(before: str, after: str) -> bool:
    return before.isalnum() and after.isalnum()


def _size(text: str) -> int:
    """Count the characters that are no spaces, since setting a text changes only those."""
    return len("".join(text.replace(SEPARATOR, " ").split()))
