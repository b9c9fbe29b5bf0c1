"""Where each word of a screen goes, and whether it can be shown there."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relgaze.data.limits import MAX_SCREEN_CHARACTERS
from relgaze.stimuli.fonts import Font, Ink, load_font, missing_glyphs, name_characters, render
from relgaze.stimuli.style import MIN_LINE_SPACING, PageStyle

Size = tuple[int, int]

# Font sizes across and down the screen, which leaves room for lines of about 85 characters.
_SCREEN_IN_EMS = (52, 36)
_NUMBER_COLUMN_EMS = 2.6
_NUMBER_GAP_EMS = 1.2
_PROSE_WIDTH_EMS = 36
_PROSE_SPACING = 1.6
# The middle of a small letter lies this far above the baseline.
_MIDDLE_EMS = 0.3
# Four times as many as fit, of the narrowest letters.
_MOST_LETTERS_A_SQUARE_EM = 10
_WORD = re.compile(r"(?:[«‹] )?\S+(?: [?!:;»›][?!:;»›.,]*(?!\S))*")
_SMALLER = "or lower page.font_size_px or page.margin in config.yaml."
# Their letters change shape or order with their neighbours.
_SHAPED_SCRIPTS = (
    *("BENGALI", "DEVANAGARI", "GUJARATI", "GURMUKHI", "KANNADA", "KHMER", "MALAYALAM"),
    *("MYANMAR", "ORIYA", "SINHALA", "TAMIL", "TELUGU", "THAI", "TIBETAN"),
)


class Placed(NamedTuple):
    """A word, with the top left of its ink, and its box: left, top, right, bottom."""

    text: str
    ink: Ink
    corner: tuple[int, int]
    box: tuple[int, int, int, int]


class Obstacle(NamedTuple):
    """Why a text cannot be shown. `line` counts from 0, and is None for the whole screen."""

    kind: str
    message: str
    line: int | None = None


@dataclass(frozen=True)
class Typesetting:
    """The words of each line, the lines' numbers, and whatever keeps them from being shown."""

    lines: list[list[Placed]]
    numbers: list[Placed]
    obstacles: list[Obstacle]


def font_size(size_px: Size, style: PageStyle) -> int:
    across, down = size_px[0] // _SCREEN_IN_EMS[0], size_px[1] // _SCREEN_IN_EMS[1]
    return style.font_size_px or max(min(across, down), 6)


def lay_out_list(texts: Sequence[str], size_px: Size, style: PageStyle) -> Typesetting:
    """Place each text on a numbered line.

    Their places depend on their number, never on the text.
    """
    em = font_size(size_px, style)
    font = load_font(style, em)
    left, width, height = _within_margins(size_px, style)
    pitch = min(round(style.line_spacing * em), height // max(len(texts), 1))
    obstacles = []
    if pitch < (least := round(MIN_LINE_SPACING * em)):
        message = f"{len(texts)} lines do not fit on the screen, which holds {height // least}."
        obstacles.append(Obstacle("overflow", f"{message} Use fewer, {_SMALLER}"))
        pitch = least
    start = left + round(_NUMBER_COLUMN_EMS * em)
    lines: list[list[Placed]] = []
    numbers = []
    for at, text in enumerate(texts):
        top = (size_px[1] - pitch * len(texts)) // 2 + at * pitch
        number = str(at + 1)
        number_left = start - round(_NUMBER_GAP_EMS * em) - render(font, number).mask.width
        numbers += _place(font, [number], max(number_left, 0), top, pitch)
        if found := _far_too_long(text, size_px, em):
            lines.append([])
        else:
            lines.append(words := _place(font, split_words(text), start, top, pitch))
            found = [*_unwritable(font, text, style), *_overflow(words, left + width, size_px)]
        obstacles += [obstacle._replace(line=at) for obstacle in found]
    return Typesetting(lines, numbers, obstacles)


def lay_out_prose(text: str, size_px: Size, style: PageStyle) -> Typesetting:
    """Wrap a text into lines, and centre each. Line ends and runs of spaces are kept."""
    em = font_size(size_px, style)
    font = load_font(style, em)
    if found := _far_too_long(text, size_px, em):
        return Typesetting([], [], found)
    _, width, height = _within_margins(size_px, style)
    pitch = round(_PROSE_SPACING * em)
    rows = _wrap(font, text, min(width, _PROSE_WIDTH_EMS * em))
    if len(rows) * pitch > height:
        rows = _wrap(font, text, width)
    obstacles = list(_unwritable(font, text, style))
    if len(rows) * pitch > height:
        message = f"The text takes {len(rows)} lines, and the screen holds {height // pitch}."
        obstacles.append(Obstacle("overflow", f"{message} Shorten it, {_SMALLER}"))
    top = (size_px[1] - pitch * len(rows)) // 2
    lines = [
        _place(font, row, (size_px[0] - _width(font, row)) // 2, top + at * pitch, pitch)
        for at, row in enumerate(rows)
    ]
    return Typesetting(lines, [], obstacles)


def split_words(text: str) -> list[str]:
    """Split a text at any space, even of no width, but keep punctuation with its word: « Où ? »"""
    return _WORD.findall(" ".join(text.replace("\u200b", " ").split()))


def baseline(font: Font, top: float, bottom: float) -> int:
    """Return the baseline on which text is centred between two edges."""
    return round((top + bottom) / 2 + _MIDDLE_EMS * font.size)


def _within_margins(size_px: Size, style: PageStyle) -> tuple[int, int, int]:
    """Return the left edge, width and height of what the margins leave."""
    left, top = (round(style.margin * side) for side in size_px)
    return left, size_px[0] - 2 * left, size_px[1] - 2 * top


def _space(font: Font) -> int:
    return render(font, " ").mask.width


def _width(font: Font, words: list[str]) -> int:
    return sum(render(font, word).mask.width + _space(font) for word in words) - _space(font)


def _place(font: Font, words: list[str], x: int, top: int, pitch: int) -> list[Placed]:
    """Place a line's words from `x` on.

    Neighbours share the space between them, so their boxes tile the line.
    """
    space, base = _space(font), baseline(font, top, top + pitch)
    placed = []
    for word in words:
        ink = render(font, word)
        left, advance = x - space // 2, ink.mask.width + space
        placed.append(
            Placed(word, ink, (x, base + ink.top), (left, top, left + advance, top + pitch))
        )
        x += advance
    return placed


def _wrap(font: Font, text: str, width: int) -> list[list[str]]:
    rows: list[list[str]] = []
    for paragraph in text.strip().splitlines():
        rows.append([])
        # Each further space of a run is an empty word, so that wide gaps stay wide.
        parts = re.split("(?<= ) | (?= )", paragraph)
        for word in (word for part in parts for word in split_words(part) or [""]):
            for piece in _pieces(font, word, width):
                if rows[-1] and _width(font, [*rows[-1], piece]) > width:
                    rows.append([])
                rows[-1].append(piece)
    return rows


def _pieces(font: Font, word: str, width: int) -> Iterator[str]:
    """Yield a word, cut wherever it is wider than a line, as a sentence without spaces may be."""
    start = used = 0
    if render(font, word).mask.width > width:
        for at, character in enumerate(word):
            used += (own := render(font, character).mask.width)
            if used > width and at > start:
                yield word[start:at]
                start, used = at, own
    yield word[start:]


def _far_too_long(text: str, size_px: Size, em: int) -> list[Obstacle]:
    """Told without drawing it, which could take gigabytes."""
    most = min(MAX_SCREEN_CHARACTERS, _MOST_LETTERS_A_SQUARE_EM * size_px[0] * size_px[1] // em**2)
    message = (
        f"The text has {len(text):,} characters, far too many for a screen of "
        f"{size_px[0]}x{size_px[1]}. Shorten it, {_SMALLER}"
    )
    return [Obstacle("overflow", message)] if len(text) > most else []


def _overflow(words: list[Placed], right_edge: int, size_px: Size) -> Iterator[Obstacle]:
    if words and (excess := words[-1].box[2] - right_edge) > 0:
        letters = sum(len(word.text) + 1 for word in words)
        surplus = -(-excess * letters // (words[-1].box[2] - words[0].box[0]))
        yield Obstacle(
            "overflow",
            f"The line is {excess} px too long for a screen of {size_px[0]}x{size_px[1]}. Shorten "
            f"it by about {surplus} character{'s' * (surplus != 1)}, {_SMALLER}",
        )
    for word in words:
        if word.corner[1] < word.box[1] or word.corner[1] + word.ink.mask.height > word.box[3]:
            yield Obstacle(
                "overflow",
                f"{word.text!r} is taller than its line. Raise page.line_spacing in config.yaml, "
                "or use fewer lines.",
            )
            break


def _unwritable(font: Font, text: str, style: PageStyle) -> Iterator[Obstacle]:
    if missing := missing_glyphs(font, "".join(split_words(text))):
        yield Obstacle(
            "missing glyph",
            f"The font has no {name_characters(missing)}. Retype the text without it, or name "
            "another font as page.font in config.yaml.",
        )
    if text.isascii():
        return
    if any(unicodedata.bidirectional(each) in ("R", "AL") for each in text):
        yield Obstacle(
            "script",
            "The text runs from right to left, and would be drawn in the wrong order. Present it "
            "with another program, and use `relgaze import` on the recordings.",
        )
    elif style.layout_engine == "basic" and any(
        unicodedata.name(each, "").startswith(_SHAPED_SCRIPTS) for each in text
    ):
        yield Obstacle(
            "script", "This script needs shaping. Set page.layout_engine to raqm in config.yaml."
        )
