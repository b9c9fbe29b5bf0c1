"""Where the words of a text end, and between which of them a line may break."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from relgaze.stimuli.direction import embedding_levels

SEPARATOR = "\u200b"
"""The zero-width space, which parts words in scripts that are written without spaces."""

_WORD = re.compile(r"(?:[«‹] )?\S+(?: [?!:;»›][?!:;»›.,]*(?!\S))*")
# Han and kana, and then Thai, Lao, Myanmar and Khmer.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = re.compile(f"[{_IDEOGRAPHS}{_SOUTHEAST_ASIAN}]")
# Thai does put a space between sentences.
_NEEDS_NO_SPACE = re.compile(f"[{_IDEOGRAPHS}\u3001-\u303f\uff01-\uff65][”’]?$")
_WIDE = f"[{_IDEOGRAPHS}\u3001-\u303f\uff01-\uff65]"
# Segmenters part Chinese and Japanese words with a plain space, which no reader expects to see.
_SEGMENTING_SPACE = re.compile(f"(?<={_WIDE}) (?={_WIDE})")
# More than all but the rarest words have.
_UNSEGMENTED = re.compile(
    f"[\u3400-\u9fff]{{7}}|[{_IDEOGRAPHS}]{{13}}|[{_SOUTHEAST_ASIAN}]{{21}}|[{_IDEOGRAPHS}][，、][^”」』]"
)
# A whole sentence of this many letters is hardly one word.
_LEAST_OF_SENTENCE = 6


class Span(NamedTuple):
    """A stretch of a paragraph, and its index among the trial's `lines`, if it is one of them."""

    text: str
    owner: int | None = None


@dataclass(frozen=True)
class Word:
    """A word that is yet to be placed.

    Attributes:
        levels: each character's embedding level, which is odd from right to left.
        owner: the index of its sentence among the trial's `lines`.
        is_spaced: a visible space follows it, at the level `space_level`.
        is_sentence: it comes from an unsegmented text, so it is many words in truth.
    """

    text: str
    levels: tuple[int, ...]
    owner: int | None = None
    is_spaced: bool = True
    space_level: int = 0
    is_sentence: bool = False

    def cut(self, at: int) -> tuple["Word", "Word"]:
        """Return the parts before and after a character's index."""
        head = replace(self, text=self.text[:at], levels=self.levels[:at], is_spaced=False)
        return head, replace(self, text=self.text[at:], levels=self.levels[at:])


def split_words(text: str) -> list[str]:
    """Split a text at any space, even of no width, but keep punctuation with its word: « Où ? »"""
    return _WORD.findall(" ".join(text.replace(SEPARATOR, " ").split()))


def words_of(paragraph: Sequence[Span], keeps_gaps: bool = False) -> list[Word]:
    """Return a paragraph's words in reading order.

    With `keeps_gaps`, each further space of a run is an empty word, so that wide gaps stay wide.
    """
    found: list[tuple[str, bool, int | None]] = []
    for text, owner in paragraph:
        parts = re.split("(?<= ) | (?= )", text) if keeps_gaps else [text]
        for part in parts:
            spaced = _with_spacing(part) or [("", True)] * keeps_gaps
            found += [(word, is_spaced, owner) for word, is_spaced in spaced]
        if found and _NEEDS_NO_SPACE.search(found[-1][0]):
            found[-1] = (found[-1][0], False, found[-1][2])
    levels = embedding_levels("".join(word + " " * is_spaced for word, is_spaced, _ in found))
    unsegmented = {owner for text, owner in paragraph if is_unsegmented(text)}
    words, start = [], 0
    for word, is_spaced, owner in found:
        end = start + len(word)
        own = tuple(levels[start:end])
        space_level = levels[end] if is_spaced else 0
        is_sentence = owner in unsegmented and bool(_UNSPACED.search(word))
        words.append(Word(word, own, owner, is_spaced, space_level, is_sentence))
        start = end + is_spaced
    return words


def may_break_between(before: Word, after: Word) -> bool:
    """Tell whether a line may end between two words. None begins with "。" or ends with "「"."""
    if before.is_spaced:
        return True
    # Unicode leaves the ends of Thai words to a dictionary, for which the separator stands in.
    pair = before.text[-1] + after.text[0]
    return 1 in break_points("".join("一" if _is_letter(each) else each for each in pair))


def break_points(text: str) -> list[int]:
    """Return the indices within a text before which Unicode's rules (UAX 14) allow a new line."""
    # Importing takes longer than drawing a screen, and few texts need it.
    from uniseg.linebreak import line_break_boundaries

    return list(line_break_boundaries(text))[:-1]


def letter_starts(text: str) -> list[int]:
    """Return the indices at which a text can be cut without parting marks from letters."""
    from uniseg.graphemecluster import grapheme_cluster_boundaries

    # Thai and Lao write these vowels before the consonant that they belong to.
    starts = list(grapheme_cluster_boundaries(text))[1:-1]
    return [at for at in starts if text[at - 1] not in "เแโใไເແໂໃໄ"]


def is_unsegmented(text: str) -> bool:
    """Tell whether a text in Chinese, Japanese, Thai or the like lacks its word separators."""
    if SEPARATOR in text:
        return False
    is_one_run = len(text.split()) == 1 and len(_UNSPACED.findall(text)) >= _LEAST_OF_SENTENCE
    return is_one_run or bool(_UNSEGMENTED.search(text))


def _with_spacing(text: str) -> list[tuple[str, bool]]:
    """Return each word, and whether a visible space follows it."""
    if not _UNSPACED.search(text):
        return [(word, True) for word in split_words(text)]
    separated = text if SEPARATOR in text else _SEGMENTING_SPACE.sub(SEPARATOR, text)
    runs = [split_words(run) for run in separated.split()]
    return [(word, at == len(run)) for run in runs for at, word in enumerate(run, 1)]


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"
