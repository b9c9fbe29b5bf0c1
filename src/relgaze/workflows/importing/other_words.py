"""Given word boxes that replace a recording's own, and spell another text."""

import pandas as pd

from relgaze.data.recording import is_fixated_only
from relgaze.errors import warn

_SHOWN_CHARACTERS = 40


def warn_of_other_words(own: pd.DataFrame, given: pd.DataFrame) -> None:
    """Warn if any trial's given words differ from those that its recording says were shown.

    Only letters and digits count, so the same text may be cut into other boxes. Boxes that name no
    words on either side are not compared.
    """
    if own.empty or given.empty or is_fixated_only(own).any():
        return
    shown, replacing = _texts(own), _texts(given)
    trials = [
        trial
        for trial, text in replacing.items()
        if (new := _letters(text)) and _letters(shown.get(trial, "")) not in ("", new)
    ]
    if trials:
        old, new = _from_first_difference(shown[trials[0]], replacing[trials[0]])
        warn(
            f"--words replaces the recording's own word boxes with other words in {len(trials):,} "
            f"trial(s). In trial {trials[0]!r} the recording has {old!r}, and --words has {new!r}. "
            "The given boxes are used. Check that they are those of this participant's screens."
        )


def _texts(words: pd.DataFrame) -> dict[str, str]:
    in_order = words.sort_values("word", kind="stable")
    return dict(in_order["text"].fillna("").groupby(in_order["trial"], sort=False).agg(" ".join))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _from_first_difference(*texts: str) -> list[str]:
    words = [text.split() for text in texts]
    pairs = enumerate(zip(*words, strict=False))
    start = next((at for at, (a, b) in pairs if _letters(a) != _letters(b)), min(map(len, words)))
    return [" ".join(each[start:])[:_SHOWN_CHARACTERS] for each in words]
