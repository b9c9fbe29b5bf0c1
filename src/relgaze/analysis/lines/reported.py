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


def reported_places(fixations: pd.DataFrame, words: pd.DataFrame) -> Floats:
    """Return each fixation's line and word, of shape (2, fixations), with NaN for none.

    Raises:
        InputError: a trial's fixations name other words than `words` has under those numbers.
    """
    places = np.full((2, len(fixations)), np.nan)
    (areas,) = numeric_columns(fixations, [AREA], "fixations")
    lines, numbers = numeric_columns(with_lines(words), ["line", "word"], "words")
    labels, texts = _letters(fixations, AREA_LABEL), _letters(words, "text")
    shown = words.groupby(words["trial"].astype(str).to_numpy()).indices
    for trial, rows in fixations.groupby(fixations["trial"].astype(str).to_numpy()).indices.items():
        if trial not in shown:
            continue
        own = np.asarray(shown[trial])
        position = dict(zip(numbers[own], own, strict=True))
        found = [[position.get(area + shift, -1) for area in areas[rows]] for shift in _SHIFTS]
        read = [labels[row] for row in rows]
        has_text = any(texts[at] for at in own)
        agreement = [_agreement(read, [texts[at] for at in x]) if has_text else 1.0 for x in found]
        if max(agreement) < _LEAST_AGREEMENT:
            raise InputError(
                f"In trial {trial!r}, the fixations' interest areas have other labels than the "
                "words of the same numbers. Check that both reports are of the same trials, and "
                "have the same interest areas."
            )
        at = np.array(found[int(np.argmax(agreement))])
        places[:, rows] = np.where(at < 0, np.nan, [lines[at], numbers[at]])
    return places


def _letters(table: pd.DataFrame, name: str) -> list[str]:
    """Return the letters and digits of each text, and a last "" for the position -1."""
    texts = table.reindex(columns=[name])[name].astype("string").fillna("")
    return [*("".join(filter(str.isalnum, text.casefold())) for text in texts), ""]


def _agreement(labels: list[str], texts: list[str]) -> float:
    """Return the share of the labels that are their word's text, or 1 if there are none."""
    if not any(labels):
        return 1.0
    return float(np.mean([a == b for a, b in zip(labels, texts, strict=True) if a]))
