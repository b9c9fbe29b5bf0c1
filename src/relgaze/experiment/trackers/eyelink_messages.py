"""The messages by which Data Viewer, and our own reader, find trials and words in an EDF file."""

from collections.abc import Iterator, Mapping

import pandas as pd

ONSET = "SYNCTIME"
OFFSET = "DISPLAY OFF"
_MAX_BYTES = 130


def legal(text: str) -> str:
    """Make a message one line of at most 130 ASCII bytes, as EyeLink needs.

    Other letters are escaped: "é" is "\\xe9".
    """
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return line.encode("ascii", "backslashreplace").decode("ascii")[:_MAX_BYTES]


def interest_areas(words: pd.DataFrame) -> Iterator[str]:
    """Yield a message for each word's box. No work is done until the first is asked for."""
    for word in words.itertuples(index=False):
        edges = " ".join(str(round(at)) for at in (word.left, word.top, word.right, word.bottom))
        yield f"!V IAREA RECTANGLE {int(word.word)} {edges} {word.text}"


def trial_end(variables: Mapping[str, str], result: int) -> Iterator[str]:
    for name, value in variables.items():
        # Data Viewer's missing value is a full stop.
        yield f"!V TRIAL_VAR {'_'.join(name.split())} {str(value).strip() or '.'}"
    yield f"TRIAL_RESULT {result}"
