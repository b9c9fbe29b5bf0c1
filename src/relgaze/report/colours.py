"""The one set of colours of the figures, the plots and the pages.

The pages get them from `templates/base.css`, which turns them into CSS variables.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from relgaze.models.base import in_display_order

INK, SOFT, RULE = "#1c2430", "#566070", "#dde1e7"
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PURPLE, SKY, YELLOW, GREY = "#cc79a7", "#56b4e9", "#f0e442", "#8d96a3"
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW, "#000000")
"""Okabe and Ito's colours, which people with any common colour blindness can tell apart."""
# One fewer than the colours, so that a pair comes round only after 56 classes.
MARKERS = ("o", "^", "s", "D", "v", "P", "X")

# At this relative luminance, white and INK have the same contrast by WCAG's formula.
_EVEN_LUMINANCE = 0.216


class ClassStyle(NamedTuple):
    """The colour and the matplotlib marker of one class."""

    colour: str
    marker: str


RELEVANCE = {
    "I": ClassStyle("#aab2bd", "o"),
    "R": ClassStyle(ORANGE, "^"),
    "C": ClassStyle(BLUE, "s"),
}
MEANINGS = {"I": "irrelevant", "R": "relevant", "C": "correct answer"}


def in_scale_order(classes: Iterable[str], scale: Sequence[str] = ()) -> list[str]:
    """Order the grades of `scale` as it does, numbers by size, and the rest as for display."""
    names = in_display_order(list(set(classes)))
    if all(re.fullmatch(r"[-+]?\d+(\.\d+)?", name) for name in names):
        names.sort(key=float)
    if RELEVANCE.keys() >= set(names):
        return names
    return sorted(names, key=lambda name: scale.index(name) if name in scale else len(scale))


def class_styles(classes: Iterable[str], scale: Sequence[str] = ()) -> dict[str, ClassStyle]:
    """Return a style for each class, in their order. I, R and C alone always get the same."""
    names = in_scale_order(classes, scale)
    if RELEVANCE.keys() >= set(names):
        return {name: RELEVANCE[name] for name in names}
    return {
        name: ClassStyle(COLOURS[at % len(COLOURS)], MARKERS[at % len(MARKERS)])
        for at, name in enumerate(names)
    }


def ink_on(background: str) -> str:
    """Return the colour of text, dark or white, that is easier to read on a "#rrggbb" colour."""
    red, green, blue = ((byte / 255) ** 2.2 for byte in bytes.fromhex(background[1:]))
    return INK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > _EVEN_LUMINANCE else "#ffffff"
