"""Load a font from its file, and render single words with it."""

import io
import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, features

from relgaze.data.limits import MAX_FONT_BYTES, check_file
from relgaze.data.wording import first_few
from relgaze.errors import InputError
from relgaze.stimuli.style import PageStyle

Font = ImageFont.FreeTypeFont

_ENGINES = {"basic": ImageFont.Layout.BASIC, "raqm": ImageFont.Layout.RAQM}
_IN_NO_FONT = "\U0010ffff"


class Ink(NamedTuple):
    """A rendered word. The mask spans its advance, and any ink that overhangs that.

    Attributes:
        left, top: of the mask, in pixels from where the word starts on the baseline.
    """

    mask: Image.Image
    left: int
    top: int


def load_font(style: PageStyle, size_px: int) -> Font:
    """Load the font of a page style at a size. No other font ever stands in for it."""
    return _load(font_path(style), size_px, style.layout_engine)


def font_path(style: PageStyle) -> Path:
    """Return the file that the style names, or else the one of that name that matplotlib brings."""
    places = [Path(style.font)]
    # Importing matplotlib would take far longer than drawing.
    if (matplotlib := find_spec("matplotlib")) and matplotlib.origin:
        places.append(Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf" / style.font)
    for place in places:
        if place.is_file():
            return place.absolute()
    if style.font == PageStyle().font:
        raise InputError(
            f"The font {style.font} is missing. It comes with matplotlib: run "
            "`pip install --force-reinstall matplotlib`."
        )
    raise InputError(
        f"There is no font file {style.font}. Copy the .ttf or .otf file into the study folder and "
        "give its path as page.font in config.yaml, or remove that setting to use DejaVu Sans."
    )


@lru_cache(maxsize=8192)
def render(font: Font, word: str) -> Ink:
    if font.layout_engine != ImageFont.Layout.BASIC or len(word) < 2:
        return _render_whole(font, word)
    # The basic engine only sets glyphs in a row, and hints each anew, which is most of its time.
    pens = accumulate((_advance(font, pair) for pair in pairwise(word)), initial=0.0)
    glyphs = [render(font, character) for character in word]
    lefts = [int(pen + 0.5) + glyph.left for pen, glyph in zip(pens, glyphs, strict=True)]
    left, top = min(lefts), min(glyph.top for glyph in glyphs)
    right = max(x + glyph.mask.width for x, glyph in zip(lefts, glyphs, strict=True))
    bottom = max(glyph.top + glyph.mask.height for glyph in glyphs)
    mask = Image.new("L", (right - left, bottom - top))
    for x, glyph in zip(lefts, glyphs, strict=True):
        mask.paste(255, (x - left, glyph.top - top), glyph.mask)
    return Ink(mask, left, top)


def missing_glyphs(font: Font, text: str) -> list[str]:
    """Return the distinct characters of `text` that the font would draw as an empty box."""
    return [each for each in dict.fromkeys(text) if not each.isspace() and _lacks(font, each)]


def name_characters(characters: list[str]) -> str:
    """Name characters, as in "U+4E2D CJK UNIFIED IDEOGRAPH-4E2D", since terminals lack some."""
    names = [f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in characters]
    return first_few(names)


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
    return render(font, character) == render(font, _IN_NO_FONT)


@cache
def _load(path: Path, size_px: int, engine: str) -> Font:
    # Pillow would only warn, and use the other engine.
    if engine == "raqm" and not features.check("raqm"):
        raise InputError(
            "The layout engine raqm needs the FriBiDi library. Install it (libfribidi0 on Debian; "
            "fribidi.dll on the PATH on Windows), or set page.layout_engine to basic."
        )
    try:
        check_file(path, MAX_FONT_BYTES)
        # Given a path that fails, Pillow would try the system's fonts of the same name.
        return Font(io.BytesIO(path.read_bytes()), size_px, layout_engine=_ENGINES[engine])
    except OSError as error:
        raise InputError(
            f"Cannot read the font {path}: {error.strerror or error}. Name a .ttf or .otf file as "
            "page.font in config.yaml."
        ) from error
