"""Users' text on a plot: literal, in a font that has its letters, and sized in data units."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from relgaze.report.colours import INK

# Both come with matplotlib.
SANS, MONO = "DejaVu Sans", "DejaVu Sans Mono"
# From the middle of a line down to its baseline, in font sizes.
_BASELINE = 0.3


class ScaledText(Text):
    """Text whose size is in the units of the x axis, so it fits however the axes are resized."""

    size_in_data = 1.0

    def draw(self, renderer: RendererBase) -> None:
        with self._to_scale():
            super().draw(renderer)

    def get_window_extent(self, *args: Any, **kwargs: Any) -> Bbox:
        with self._to_scale():
            return super().get_window_extent(*args, **kwargs)

    @contextmanager
    def _to_scale(self) -> Iterator[None]:
        assert self.figure is not None
        (start, _), (end, _) = self.get_transform().transform([(0, 0), (self.size_in_data, 0)])
        # `set_fontsize` would ask a window for another redraw.
        self.get_fontproperties().set_size(max(1, abs(end - start) * 72 / self.figure.dpi))
        # Hinting rounds each letter to whole pixels, which runs small words into each other.
        with rc_context({"text.hinting": "no_hinting"}), quiet_glyphs():
            yield


def write(
    axes: Axes, x: float, middle: float, text: str, size: float, font: str = SANS, **style: Any
) -> ScaledText:
    """Add a line of text to axes whose y runs downward. Its place and size are in data units."""
    style = {"color": INK, "fontfamily": fonts_for(text, font), "zorder": 5, **style}
    artist = ScaledText(x, middle + _BASELINE * size, text, parse_math=False, usetex=False, **style)
    artist.size_in_data = size
    artist.set_in_layout(False)
    axes.add_artist(artist)
    return artist


def one_line(value: object) -> str:
    """Return a value as text without line breaks or the control characters that SVG forbids."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\ufffe\uffff]+", " ", str(value)).strip()


def width_of(text: str, font: str = SANS) -> float:
    """Return the width of a line of text, in font sizes."""
    return sum(_advance(character, font) for character in text)


def wrapped(text: str, width: float, most_lines: int) -> list[str]:
    """Break text into lines of `width` font sizes. An ellipsis stands for any further lines."""
    lines: list[str] = []
    while text and len(lines) < most_lines:
        end, used = 0, 0.0
        while end < len(text) and (used := used + _advance(text[end], SANS)) <= width:
            end += 1
        if end < len(text) and (space := text.rfind(" ", 0, end + 1)) > 0:
            end = space
        lines.append(text[: end or 1])
        text = text[end or 1 :].lstrip()
    if text:
        lines[-1] = lines[-1][:-1] + "…"
    return lines


def is_right_to_left(text: str) -> bool:
    """Return whether the first letter of a text is of a script such as Hebrew or Arabic."""
    directions = (unicodedata.bidirectional(character) for character in text)
    return next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"


def fonts_for(text: str, font: str = SANS) -> list[str]:
    """Return `font`, the installed fonts that supply the letters it lacks, and a generic family."""
    found = (_font_with(character, font) for character in text)
    generic = "monospace" if font == MONO else "sans-serif"
    return list(dict.fromkeys([font, *filter(None, found), generic]))


def undrawable(text: str) -> list[str]:
    """Return the distinct characters of a text that no installed font has."""
    return [each for each in dict.fromkeys(text) if each.strip() and not _font_with(each, SANS)]


@contextmanager
def quiet_glyphs() -> Iterator[None]:
    """Silence matplotlib's warning for each missing letter. A plot gives one for all of them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


@cache
def _advance(character: str, font: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or not (name := _font_with(character, font)):
        return 1.0
    face = _face(name)
    face.set_size(100, 72)
    # The advance is in 16.16 fixed point.
    return face.load_char(ord(character)).linearHoriAdvance / 65536 / 100


@cache
def _font_with(character: str, preferred: str) -> str | None:
    for name in (preferred, SANS):
        if _face(name).get_char_index(ord(character)):
            return name
    return next((name for name, codes in _installed().items() if ord(character) in codes), None)


def _face(name: str) -> FT2Font:
    return font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[name])))


@cache
def _installed() -> dict[str, frozenset[int]]:
    """Return the code points of each upright font on this computer."""
    found = {}
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: entry.name):
        is_regular = entry.style == "normal" and entry.weight in (400, "normal")
        # Last Resort has a placeholder for every character, and TeX's fonts have other letters.
        if is_regular and not re.match(r"\.?Last ?Resort|cm", entry.name):
            with suppress(OSError, RuntimeError):
                if (face := FT2Font(entry.fname)).scalable:
                    found[entry.name] = frozenset(face.get_charmap())
    return found
