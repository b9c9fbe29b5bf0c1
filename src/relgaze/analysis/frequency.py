"""How common each word is in its language, from the optional library wordfreq."""

import re
from importlib.metadata import PackageNotFoundError, version

import numpy as np
import pandas as pd

from relgaze.data.codebook import Entry
from relgaze.errors import InputError, warn

FREQUENCY = Entry(
    "zipf_frequency",
    "number",
    "Zipf scale",
    "log10 of the word's occurrences in a billion words of the study's language, from wordfreq",
    "wordfreq does not list the word",
)
_CODE = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*")
# wordfreq lists these under another code.
_LISTED_AS = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


def checked_language(code: str) -> str:
    """Return the language of a code such as "en" or "pt-BR", which is "pt"."""
    if not (hit := _CODE.fullmatch(code.strip().lower())):
        raise ValueError("give the language's code, such as en, de or fi")
    return hit[1]


def frequency_library(language: str | None) -> str | None:
    """Name the library that gives frequencies, such as "wordfreq 3.1.1", if one is to and can."""
    try:
        return f"wordfreq {version('wordfreq')}" if language else None
    except PackageNotFoundError:
        return None


def check_frequencies(language: str | None) -> None:
    """Warn if a language is set but wordfreq is missing, and refuse one that it cannot look up."""
    if language is None:
        return
    if not frequency_library(language):
        warn(
            "The setting language asks for word frequencies, but wordfreq is not installed, so "
            f"the words have no {FREQUENCY.name}. Install it with "
            '`pip install "relgaze[frequency]"`, and run this again.'
        )
        return
    import wordfreq

    if _LISTED_AS.get(language, language) not in (known := sorted(wordfreq.available_languages())):
        raise InputError(
            f"wordfreq has no word frequencies for the language {language!r}. In config.yaml, "
            f"remove language, or choose from: {', '.join(known)}."
        )
    try:
        wordfreq.zipf_frequency("a", _LISTED_AS.get(language, language))
    except ImportError:
        raise InputError(
            f"wordfreq needs a further library to split the language {language!r} into words. "
            'Install it with `pip install "wordfreq[cjk]"`, or remove language from config.yaml.'
        ) from None


def with_frequencies(words: pd.DataFrame, language: str | None) -> pd.DataFrame:
    """Add `zipf_frequency`, if there is a language and a library. Case and punctuation are ignored.

    A word that is not listed gets no value, since wordfreq's 0 would pass for a measurement.
    """
    if words.empty or language is None or not frequency_library(language):
        return words
    from wordfreq import zipf_frequency

    codes, texts = pd.factorize(words["text"].fillna(""))
    listed_as = _LISTED_AS.get(language, language)
    values = np.array([zipf_frequency(text, listed_as) or np.nan for text in texts])
    words = words.rename(columns={FREQUENCY.name: f"given_{FREQUENCY.name}"})
    return words.assign(**{FREQUENCY.name: values[codes]})
