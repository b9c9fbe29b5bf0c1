"""The columns of a words table that describe whole sentences, such as a sheet's own."""

from collections.abc import Sequence

import pandas as pd

LABEL_COLUMNS = ("label_source", "sheet_label", "reader_label")

_KEYS = ["trial", "sentence"]
_OF_WORDS = (
    *("participant", "item", "trial", "word", "text", "left", "top", "right", "bottom"),
    *("line", "sentence", "label", "layout", "region"),
)


def further_columns(words: pd.DataFrame) -> list[str]:
    """Return the names of the columns that are no part of a words table's format."""
    return [name for name in words if name not in _OF_WORDS]


def with_variables(
    sentences: pd.DataFrame, words: pd.DataFrame, names: Sequence[str]
) -> pd.DataFrame:
    """Give each sentence its words' value in the columns `names`, or none if they differ.

    A column that is named like a measure gets the prefix `given_`.
    """
    if not names or sentences.empty:
        return sentences
    by_sentence = words.groupby(_KEYS)[list(names)]
    shared = by_sentence.first().where(by_sentence.nunique() == 1)
    shared = shared.reindex(pd.MultiIndex.from_frame(sentences[_KEYS])).set_axis(sentences.index)
    return sentences.join(shared.rename(columns={name: f"given_{name}" for name in sentences}))
