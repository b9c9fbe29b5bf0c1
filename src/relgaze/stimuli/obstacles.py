"""What keeps a text from being shown, or from being measured word by word."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from relgaze.data.limits import MAX_SCREEN_CHARACTERS
from relgaze.stimuli.fonts import Font, missing_glyphs, name_characters
from relgaze.stimuli.rows import Placed
from relgaze.stimuli.trial import PlannedTrial
from relgaze.stimuli.words import is_unsegmented

SMALLER = "or lower page.font_size_px or page.margin in config.yaml."

# Four times as many as fit, of the narrowest letters.
_MOST_LETTERS_A_SQUARE_EM = 10


class Obstacle(NamedTuple):
    """Why a text cannot be shown. `line` is an index of the trial's `lines`, or None for all."""

    kind: str
    message: str
    line: int | None = None


def unsegmented(trial: PlannedTrial) -> list[Obstacle]:
    """Return a warning for each sentence that can be shown but whose words cannot be told apart."""
    message = (
        "The text is not divided into words, so it gets one box for each line and no measures of "
        "words. Put a zero-width space (U+200B) between its words."
    )
    return [
        Obstacle("unsegmented", message, at)
        for at, line in enumerate(trial.lines)
        if is_unsegmented(line.text) or is_unsegmented(line.heading)
    ]


def far_too_long(text: str, size_px: tuple[int, int], em: int) -> list[Obstacle]:
    """Report a text that could never fit, without drawing it, which could take gigabytes."""
    most = min(MAX_SCREEN_CHARACTERS, _MOST_LETTERS_A_SQUARE_EM * size_px[0] * size_px[1] // em**2)
    message = (
        f"The text has {len(text):,} characters, far too many for a screen of "
        f"{size_px[0]}x{size_px[1]}. Shorten it, {SMALLER}"
    )
    return [Obstacle("overflow", message)] if len(text) > most else []


def unwritable(font: Font, text: str) -> list[Obstacle]:
    """Report the characters that none of the fonts has."""
    if not (missing := missing_glyphs(font, text)):
        return []
    message = (
        f"The font has no {name_characters(missing)}. Retype the text without it, or name another "
        "font as page.font or among page.fallback_fonts in config.yaml."
    )
    return [Obstacle("missing glyph", message)]


def ill_fitting(words: Iterable[Placed], screen_width: int) -> Iterator[Obstacle]:
    """Report each sentence's first word whose ink leaves its box or the screen."""
    reported = set()
    for word in words:
        x, y = word.corner
        if x < 0 or x + word.ink.mask.width > screen_width:
            message = f"{word.text!r} is wider than the screen. Shorten it, {SMALLER}"
        elif y < word.box[1] or y + word.ink.mask.height > word.box[3]:
            message = (
                f"{word.text!r} is taller than its line. Raise page.line_spacing in config.yaml, "
                "or use fewer lines."
            )
        else:
            continue
        if word.owner not in reported:
            reported.add(word.owner)
            yield Obstacle("overflow", message, word.owner)
