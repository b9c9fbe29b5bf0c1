"""Break a paragraph's words into rows, and place a row's words with their boxes."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from relgaze.stimuli.direction import embedding_levels, visual_order
from relgaze.stimuli.fonts import Font, Ink, render, side_by_side
from relgaze.stimuli.words import (
    Word,
    break_points,
    letter_starts,
    may_break_between,
)

Box = tuple[int, int, int, int]
Row = list[Word]

# The middle of a small letter lies this far above the baseline.
_MIDDLE_EMS = 0.3

# Whether a line may break before a character can depend on the next few.
_LOOKAHEAD = 4


class Placed(NamedTuple):
    """A word, with the top left of its ink, and its box: left, top, right, bottom.

    Attributes:
        owner: the index of its sentence among the trial's `lines`. A prompt's words have none.
        region: "prompt", "heading", "source" or "snippet", if it is part of one.
    """

    text: str
    ink: Ink
    corner: tuple[int, int]
    box: Box
    owner: int | None = None
    region: str | None = None


class _Piece(NamedTuple):
    """Characters of one word that run one way, or a space, whose `word` is None."""

    word: int | None
    text: str
    level: int


def baseline(font: Font, top: float, bottom: float) -> int:
    """Return the baseline on which text is centred between two edges."""
    return round((top + bottom) / 2 + _MIDDLE_EMS * font.size)


def space_width(font: Font) -> int:
    return render(font, " ").mask.width


def row_width(font: Font, row: Row) -> int:
    """Return the pixels from the row's first ink to its last."""
    spaces = sum(word.is_spaced for word in row[:-1])
    return sum(_word_width(font, word) for word in row) + spaces * space_width(font)


def render_text(font: Font, text: str) -> Ink:
    """Render a short text in one piece, whichever ways its letters run."""
    return _joined(font, _in_visual_order(_pieces([Word(text, tuple(embedding_levels(text)))])))


def wrap(font: Font, words: Sequence[Word], width: int) -> list[Row]:
    """Fill rows of at most `width` pixels. No words give one empty row.

    A word is cut only if it is wider than a row, or is a whole unsegmented sentence.
    """
    rows: list[Row] = [[]]
    waiting, pen = list(reversed(words)), 0
    while waiting:
        word, row = waiting.pop(), rows[-1]
        own = _word_width(font, word)
        end, pen = pen + own, pen + own + word.is_spaced * space_width(font)
        if end <= width:
            row.append(word)
            continue
        is_cut = word.is_sentence or own > width
        if is_cut and (at := _cut_point(font, row, word, width)):
            head, tail = word.cut(at)
            row.append(head)
            waiting.append(tail)
        elif row:
            joined = [*row, word]
            allowed = (
                at for at in range(len(row), 0, -1) if may_break_between(*joined[at - 1 :][:2])
            )
            at = next(allowed, len(row))
            waiting += reversed(joined[at:])
            del row[at:]
        else:
            # One letter that is wider than a row, which the layout reports.
            row.append(word)
            continue
        rows.append([])
        pen = 0
    return rows


def place(
    font: Font, row: Row, x: int, top: int, pitch: int, region: str | None = None
) -> list[Placed]:
    """Place a row with its left end at `x`, and return its words in reading order.

    Neighbours share the space between them, so their boxes tile the row. A word that a change of
    direction tears apart, as it does the comma of "New York," in Hebrew, has a box for each part.
    """
    space, base = space_width(font), baseline(font, top, top + pitch)
    pieces = _pieces(row)
    order = visual_order([piece.level for piece in pieces])
    groups = [list(group) for _, group in groupby(order, key=lambda at: pieces[at].word)]
    is_space = [True, *(pieces[group[0]].word is None for group in groups), True]
    placed = {}
    for at, group in enumerate(groups):
        if (word := pieces[group[0]].word) is None:
            x += space * len(group)
            continue
        ink = _joined(font, [pieces[each] for each in group])
        end = x + ink.mask.width
        left, right = x - space // 2 * is_space[at], end + (space - space // 2) * is_space[at + 2]
        text = "".join(pieces[each].text for each in sorted(group))
        box = (left, top, right, top + pitch)
        placed[min(group)] = Placed(text, ink, (x, base + ink.top), box, row[word].owner, region)
        x = end
    return [placed[at] for at in sorted(placed)]


def _pieces(row: Row) -> list[_Piece]:
    pieces = []
    for number, word in enumerate(row):
        start = 0
        for level, run in groupby(word.levels):
            end = start + len(list(run))
            pieces.append(_Piece(number, word.text[start:end], level))
            start = end
        if word.is_spaced and number < len(row) - 1:
            pieces.append(_Piece(None, " ", word.space_level))
    return pieces


def _in_visual_order(pieces: list[_Piece]) -> list[_Piece]:
    return [pieces[at] for at in visual_order([piece.level for piece in pieces])]


def _joined(font: Font, pieces: list[_Piece]) -> Ink:
    return side_by_side([render(font, piece.text, piece.level % 2 == 1) for piece in pieces])


def _word_width(font: Font, word: Word) -> int:
    if not any(word.levels):
        return render(font, word.text, False).mask.width
    return sum(
        render(font, piece.text, piece.level % 2 == 1).mask.width for piece in _pieces([word])
    )


def _cut_point(font: Font, row: Row, word: Word, width: int) -> int | None:
    """Return the last index at which to cut a word so that its first part ends the row."""
    # Unicode's rules are slow to apply, so they see only somewhat more than a row holds.
    count = max(int(width / font.size), 1)
    while count < len(word.text) and _word_width(font, word.cut(count)[0]) <= width:
        count += count // 2 + 1
    text = word.text[: count + _LOOKAHEAD]
    for find in (break_points,) if row else (break_points, letter_starts):
        points = find(text)
        if fitting := bisect_right(
            points, width, key=lambda at: row_width(font, [*row, word.cut(at)[0]])
        ):
            return points[fitting - 1]
    return None
