"""Put fixations on the interest areas that a report names, where positions or boxes are lacking."""

import numpy as np
import pandas as pd

from relgaze.analysis.lines.layout import numeric_columns, with_lines
from relgaze.data.arrays import Floats
from relgaze.data.recording import AREA, AREA_LABEL
from relgaze.errors import InputError

# Some corpora count the areas from 0 in one report and from 1 in the other.
_SHIFTS = (0, 1, -1)
_LEAST_AGREEMENT = 0.5
_ID, _INDEX = "CURRENT_FIX_INTEREST_AREA_ID", "CURRENT_FIX_INTEREST_AREA_INDEX"


def reported_places(fixations: pd.DataFrame, words: pd.DataFrame) -> Floats:
    """Return each fixation's line and word, of shape (2, fixations), with NaN for none.

    Where both tables have labels, these decide how the areas are numbered.

    Raises:
        InputError: a trial's fixations name other words than `words` has under those numbers.
    """
    places = np.full((2, len(fixations)), np.nan)
    (areas,) = numeric_columns(fixations, [AREA], "fixations")
    lines, numbers = numeric_columns(with_lines(words), ["line", "word"], "words")
    labels, texts = _letters(fixations, AREA_LABEL), _letters(words, "text")
    is_ordinal = _INDEX in fixations and _ID not in fixations
    shown = words.groupby(words["trial"].astype(str).to_numpy()).indices
    for trial, rows in fixations.groupby(fixations["trial"].astype(str).to_numpy()).indices.items():
        if trial not in shown:
            continue
        own = np.asarray(shown[trial])
        own = own[np.argsort(numbers[own])]
        by_number = [numbers[own] + shift for shift in _SHIFTS]
        by_order = [np.arange(len(own)) + 1.0]
        found = [
            np.append(own, -1)[pd.Index(numbering).get_indexer(areas[rows])]
            for numbering in (by_order + by_number if is_ordinal else by_number + by_order)
        ]
        read = [labels[row] for row in rows]
        if any(read) and any(texts[at] for at in own):
            agreement = [_agreement(read, [texts[at] for at in each]) for each in found]
        else:
            agreement = [1 - np.mean((found[0] < 0) & ~np.isnan(areas[rows]))]
        if max(agreement) < _LEAST_AGREEMENT:
            raise InputError(
                f"In trial {trial!r}, the fixations' interest areas are not the words of the same "
                "numbers. Check that both reports are of the same trials, and have the same "
                "interest areas."
            )
        at = found[int(np.argmax(agreement))]
        places[:, rows] = np.where(at < 0, np.nan, [lines[at], numbers[at]])
    return places


def _letters(table: pd.DataFrame, name: str) -> list[str]:
    """Return the letters and digits of each text, and a last "" for the position -1."""
    texts = table.reindex(columns=[name])[name].astype("string").fillna("")
    return [*("".join(filter(str.isalnum, text.casefold())) for text in texts), ""]


def _agreement(labels: list[str], texts: list[str]) -> float:
    """Return the share of the labels that are their word's text."""
    return float(np.mean([a == b for a, b in zip(labels, texts, strict=True) if a]))


def is_on_reported_area(placed: pd.DataFrame) -> pd.Series:
    """Mark the fixations of `assign_words` that got their word from a report, not by position."""
    known = placed.reindex(columns=[AREA, "word", "corrected_y"]).notna()
    return known[AREA] & known["word"] & ~known["corrected_y"]
