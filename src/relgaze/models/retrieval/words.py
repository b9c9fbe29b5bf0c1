"""The content words of a text in any script."""

import unicodedata
from functools import cache
from itertools import groupby, pairwise

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# scikit-learn's list has a few nouns that name topics.
_STOP_WORDS = ENGLISH_STOP_WORDS - {"bill", "fire", "interest", "mill", "system"}


def content_words(text: str) -> list[str]:
    """Return the words in lower case, without English stop words and single letters.

    Chinese and Japanese put no space between words, and Korean none before particles. Their
    characters are taken in overlapping pairs.
    """
    words = []
    for kind, characters in groupby(unicodedata.normalize("NFKC", text).lower(), _kind):
        run = "".join(characters)
        if kind == "wide":
            words += [first + second for first, second in pairwise(run)] or [run]
        elif kind == "narrow" and len(run) > 1 and run not in _STOP_WORDS:
            words.append(run)
    return words


@cache
def _kind(character: str) -> str | None:
    # Marks count too: `\w` would split Hindi and Thai words at their vowels.
    if unicodedata.category(character)[0] not in "LMN":
        return None
    return "wide" if unicodedata.east_asian_width(character) == "W" else "narrow"
