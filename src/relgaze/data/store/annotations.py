"""Columns that were added to a session's trials and words after it was stored.

An annotation is a part that has only `trials` and `words`. Beside the keys, its cells are text: a
missing cell says nothing, and ERASED takes a value away.
"""

import json
from dataclasses import replace

import pandas as pd

from relgaze.data.recording import Recording
from relgaze.data.text.booleans import BOOLEAN_WORDS

ANNOTATIONS_FORMAT = "annotations"
ANNOTATIONS = "annotations"
"""The entry of a session's provenance that lists its annotations, the oldest first."""
SENTENCE_COLUMNS = "sentence_columns"
"""The fact that names, as a JSON list, the columns of the words that describe whole sentences."""
ERASED = ""
# With the text among them, a value never passes to another word if the boxes are replaced.
KEYS = {"trials": ["trial"], "words": ["trial", "word", "text"]}


def with_annotation(recording: Recording, annotation: Recording) -> Recording:
    """Return the recording with the annotation's cells in place of its own."""
    trials, facts = recording.trials, dict(recording.facts)
    if len(annotation.trials):
        # A table of gaze alone lists no trials.
        names = [*trials.get("trial", ()), *annotation.trials["trial"]]
        listed = pd.DataFrame({"trial": list(dict.fromkeys(names))})
        trials = listed.merge(trials, "left", on="trial") if len(trials) else listed
    if names := sentence_columns(annotation):
        facts[SENTENCE_COLUMNS] = json.dumps(sorted({*sentence_columns(recording), *names}))
    return replace(
        recording,
        trials=_overlaid(trials, annotation.trials, KEYS["trials"]),
        words=_overlaid(recording.words, annotation.words, KEYS["words"]),
        facts=facts,
    )


def sentence_columns(recording: Recording) -> list[str]:
    """Name the columns of the words that were annotated by sentence."""
    return list(json.loads(recording.facts.get(SENTENCE_COLUMNS, "[]")))


def rows_in(annotated: pd.DataFrame, table: pd.DataFrame, keys: list[str]) -> pd.Series:
    """For each row of `table`, return the position of its row in `annotated`, or -1."""
    own, wanted = (pd.MultiIndex.from_frame(x[keys].astype(object)) for x in (annotated, table))
    return pd.Series(own.get_indexer(wanted), table.index)


def as_text(column: pd.Series) -> pd.Series:
    """Return a column as a table would spell it, with None for what is missing or blank."""
    text = column.astype("string")
    if pd.api.types.is_float_dtype(column):
        text = text.str.removesuffix(".0")
    return text.astype(object).where(text.fillna("") != "", None)


def _overlaid(table: pd.DataFrame, annotated: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    if table.empty or annotated.empty:
        return table
    cells = annotated.drop(columns=keys).reset_index(drop=True)
    cells = cells.reindex(rows_in(annotated, table, keys)).set_axis(table.index)
    columns = {}
    for name, given in cells.items():
        column = as_text(given)
        if name in table:
            column = column.where(given.notna(), as_text(table[name]))
        columns[str(name)] = _typed_like(column, table.get(name), str(name))
    return table.assign(**columns)


def _typed_like(column: pd.Series, old: pd.Series | None, name: str) -> pd.Series:
    """The user's columns are typed later, from text. Sentences and answers have types already."""
    if name == "sentence":
        return pd.to_numeric(column).astype("Int64")
    if old is not None and pd.api.types.infer_dtype(old) == "boolean":
        answers = column.astype("string").str.lower().map(BOOLEAN_WORDS)
        if answers.count() == column.count():
            return answers.astype("boolean")
    return column.astype("string")
