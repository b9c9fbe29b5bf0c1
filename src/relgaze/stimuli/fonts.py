"""Load a font from its file, and render single words with it."""

import io
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from relgaze.data.limits import MAX_FONT_BYTES, check_file
from relgaze.data.wording import first_few
from relgaze.errors import InputError
from relgaze.stimuli.style import PageStyle

_IN_NO_FONT = "\U0010ffff"
# Hebrew to Myanmar, Khmer, Mongolian and the presentation forms: letters join, stack or move.
_SHAPED = re.compile("[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]")
# Joiners and direction marks, which need no glyph.
_INVISIBLE = re.compile("[\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069]")


class Font(ImageFont.FreeTypeFont):
    """A font at one size.

    Attributes:
        file: the contents of its file.
        fallbacks: tried in turn for a character that it lacks.
        shapes_all: also scripts that do without shaping, such as Latin, are shaped.
    """

    file: bytes
    fallbacks: tuple["Font", ...]
    shapes_all: bool


class Ink(NamedTuple):
    """A rendered word. The mask spans its advance, and any ink that overhangs that.

    Attributes:
        left, top: of the mask, in pixels from where the word starts on the baseline.
    """

    mask: Image.Image
    left: int
    top: int


def load_font(style: PageStyle, size_px: int) -> Font:
    """Load the fonts of a page style at a size. None that it does not name ever stands in."""
    paths = (
        font_path(style),
        *(_find(name, "page.fallback_fonts") for name in style.fallback_fonts),
    )
    return _load(paths, size_px, style.layout_engine == "raqm")


def font_path(style: PageStyle) -> Path:
    """Return the file that the style names, or else the one of that name that matplotlib brings."""
    return _find(style.font, "page.font")


@cache
def _matplotlib_fonts() -> Path | None:
    # Importing matplotlib would take far longer than drawing.
    if (matplotlib := find_spec("matplotlib")) and matplotlib.origin:
        return Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    return None


def _find(name: str, setting: str) -> Path:
    places = [Path(name)]
    if shipped := _matplotlib_fonts():
        places.append(shipped / name)
    for place in places:
        if place.is_file():
            return place.absolute()
    if name == PageStyle().font:
        raise InputError(
            f"The font {name} is missing. It comes with matplotlib: run "
            "`pip install --force-reinstall matplotlib`."
        )
    raise InputError(
        f"There is no font file {name}. Copy the .ttf or .otf file into the study folder and "
        f"give its path as {setting} in config.yaml, or remove that setting to use DejaVu Sans."
    )


@lru_cache(maxsize=8192)
def render(font: Font, word: str, is_right_to_left: bool = False) -> Ink:
    """Render characters that all run one way."""
    borrows = font.fallbacks and any(_lacks(font, each) for each in word if not each.isspace())
    hides = any(_lacks(font, each) for each in _INVISIBLE.findall(word))
    if word and (is_right_to_left or font.shapes_all or borrows or hides or _SHAPED.search(word)):
        inks = [_shape(own, run, is_right_to_left) for own, run in _runs(font, word)]
        return side_by_side(inks[::-1] if is_right_to_left else inks)
    if len(word) < 2:
        return _render_whole(font, word)
    # The basic engine only sets glyphs in a row, and hints each anew, which is most of its time.
    pens = accumulate((_advance(font, pair) for pair in pairwise(word)), initial=0.0)
    glyphs = [render(font, character) for character in word]
    lefts = [int(pen + 0.5) + glyph.left for pen, glyph in zip(pens, glyphs, strict=True)]
    return _overlaid([glyph._replace(left=x) for x, glyph in zip(lefts, glyphs, strict=True)])


def side_by_side(inks: Sequence[Ink]) -> Ink:
    """Join rendered pieces from left to right, on one baseline."""
    if len(inks) == 1:
        return inks[0]
    lefts = accumulate((ink.mask.width for ink in inks), initial=0)
    return _overlaid([ink._replace(left=x) for ink, x in zip(inks, lefts, strict=False)])


def missing_glyphs(font: Font, text: str) -> list[str]:
    """Return the distinct characters of `text` that would be drawn as an empty box."""
    visible = dict.fromkeys(_INVISIBLE.sub("", text))
    return [each for each in visible if not each.isspace() and not _having(font, each)]


def name_characters(characters: list[str]) -> str:
    """Name characters, as in "U+4E2D CJK UNIFIED IDEOGRAPH-4E2D", since terminals lack some."""
    names = [f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in characters]
    return first_few(names)


def _overlaid(inks: Sequence[Ink]) -> Ink:
    left, top = min(ink.left for ink in inks), min(ink.top for ink in inks)
    right = max(ink.left + ink.mask.width for ink in inks)
    bottom = max(ink.top + ink.mask.height for ink in inks)
    mask = Image.new("L", (right - left, bottom - top))
    for ink in inks:
        mask.paste(255, (ink.left - left, ink.top - top), ink.mask)
    return Ink(mask, left, top)


def _having(font: Font, character: str) -> Font | None:
    return next((each for each in (font, *font.fallbacks) if not _lacks(each, character)), None)


def _runs(font: Font, word: str) -> list[tuple[Font, str]]:
    """Split a word wherever its font or its script changes. A mark stays with its letter."""
    runs: list[tuple[Font, str]] = []
    script = ""
    for character in word:
        own = _having(font, character) or font
        is_mark = unicodedata.category(character).startswith("M")
        if runs and (
            _INVISIBLE.match(character) or (is_mark and not _lacks(runs[-1][0], character))
        ):
            own = runs[-1][0]
        # A letter's name begins with that of its script.
        named = unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else script
        if runs and own is runs[-1][0] and script in ("", named):
            runs[-1] = (own, runs[-1][1] + character)
        else:
            runs.append((own, character))
        script = named
    return runs


def _shape(font: Font, text: str, is_right_to_left: bool) -> Ink:
    # Most studies never need its two libraries.
    from relgaze.stimuli.shaping import shaped_glyphs

    glyphs, advance = shaped_glyphs(font.file, int(font.size), text, is_right_to_left)
    span = Ink(Image.new("L", (max(advance, 0), 0)), 0, 0)
    return _overlaid([span, *(Ink(*glyph) for glyph in glyphs)])


def _render_whole(font: Font, text: str) -> Ink:
    left, top, right, bottom = map(int, font.getbbox(text, anchor="ls"))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, fill=255, font=font, anchor="ls")
    return Ink(mask, left, top)


@cache
def _advance(font: Font, pair: tuple[str, str]) -> float:
    """Return the distance from one character to the next, with their kerning."""
    return font.getlength("".join(pair)) - font.getlength(pair[1])


@cache
def _lacks(font: Font, character: str) -> bool:
    return _render_whole(font, character) == _render_whole(font, _IN_NO_FONT)


@cache
def _load(paths: tuple[Path, ...], size_px: int, shapes_all: bool) -> Font:
    path = paths[0]
    try:
        check_file(path, MAX_FONT_BYTES)
        # Given a path that fails, Pillow would try the system's fonts of the same name.
        file = path.read_bytes()
        font = Font(io.BytesIO(file), size_px, layout_engine=ImageFont.Layout.BASIC)
    except OSError as error:
        raise InputError(
            f"Cannot read the font {path}: {error.strerror or error}. Name a .ttf or .otf file as "
            "page.font in config.yaml."
        ) from error
    font.file, font.shapes_all = file, shapes_all
    font.fallbacks = tuple(_load((other,), size_px, shapes_all) for other in paths[1:])
    return font
