"""Which way text runs, by Unicode's bidirectional algorithm (UAX 9)."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any
from unicodedata import bidirectional

from bidi import algorithm

_RIGHT_TO_LEFT = ("R", "AL")
_MARKS = {"\u200e": False, "\u200f": True, "\u061c": True}
# python-bidi's levels predate isolates, for which embeddings stand in.
_STAND_INS = {"LRI": "LRE", "RLI": "RLE", "FSI": "LRE", "PDI": "PDF", "": "ON"}
_OPENERS = {")": "(", "]": "[", "}": "{"}


def runs_right_to_left(text: str) -> bool:
    """Tell whether a paragraph's first word, or most of its words, run from right to left.

    A direction mark (U+200E or U+200F) at its start decides alone.
    """
    if text.isascii():
        return False
    if text[0] in _MARKS:
        return _MARKS[text[0]]
    kinds = ([bidirectional(each) for each in word if each.isalpha()] for word in text.split())
    votes = [letters[0] in _RIGHT_TO_LEFT for letters in kinds if letters]
    return bool(votes) and (votes[0] or 2 * sum(votes) >= len(votes))


def embedding_levels(paragraph: str) -> list[int]:
    """Return each character's level: 0 from left to right, 1 from right to left, 2 within that."""
    if paragraph.isascii() or not any(bidirectional(each) in _RIGHT_TO_LEFT for each in paragraph):
        return [0] * len(paragraph)
    base = int(runs_right_to_left(paragraph))
    storage = algorithm.get_empty_storage()
    storage.update(base_level=base, base_dir="LR"[base])
    algorithm.get_embedding_levels(paragraph, storage)
    characters = list(storage["chars"])
    for each in characters:
        each["type"] = _STAND_INS.get(each["type"], each["type"])
    algorithm.explicit_embed_and_overrides(storage, False)
    algorithm.resolve_weak_types(storage, False)
    _pair_brackets(storage["chars"], "LR"[base])
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    # The algorithm drops invisible characters, but a non-joiner must stay within its Persian word.
    kept = {id(each) for each in storage["chars"]}
    levels: list[int] = []
    for each in characters:
        levels.append(each["level"] if id(each) in kept or not levels else levels[-1])
    return levels


def visual_order(levels: Sequence[int]) -> list[int]:
    """Return the indices of a line's pieces from left to right, given their levels (rule L2)."""
    order = list(range(len(levels)))
    for level in range(max(levels, default=0), 0, -1):
        runs = groupby(order, key=[each >= level for each in levels].__getitem__)
        order = [at for turns, run in runs for at in list(run)[:: -1 if turns else 1]]
    return order


def _pair_brackets(characters: list[dict[str, Any]], base: str) -> None:
    """Give both brackets of a pair one direction (rule N0), which python-bidi's levels lack."""

    def strong(span: list[dict[str, Any]]) -> list[str]:
        kinds = [each["type"] for each in span if each["type"] in ("L", "R", "EN", "AN")]
        return ["L" if kind == "L" else "R" for kind in kinds]

    opened, pairs = [], []
    for at, each in enumerate(characters):
        if each["ch"] in _OPENERS.values():
            opened.append(at)
        elif opened and characters[opened[-1]]["ch"] == _OPENERS.get(each["ch"]):
            pairs.append((opened.pop(), at))
    for start, end in sorted(pairs):
        if inside := strong(characters[start:end]):
            before = [base, *strong(characters[:start])][-1]
            characters[start]["type"] = characters[end]["type"] = base if base in inside else before
