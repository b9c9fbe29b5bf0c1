"""One session's rows of each table, with what would otherwise take a join."""

from collections.abc import Iterable

import pandas as pd

from relgaze.data.features import SCREEN_MEASURES
from relgaze.data.recording import is_fixated_only
from relgaze.workflows.analyzing.results import SessionResult
from relgaze.workflows.analyzing.selection import select_trials
from relgaze.workflows.exporting.tables.columns import CONTEXT

_IDS = ["participant", "session", "item", "trial"]
_CONTEXT = [column.name for column in CONTEXT]
_WORD = ["trial", "word"]


def session_tables(
    result: SessionResult, is_counted: bool, predictions: pd.DataFrame | None
) -> dict[str, pd.DataFrame]:
    """The tables that the session has rows of.

    Args:
        is_counted: the session is a participant's, and no replay or pilot.
        predictions: those of the whole study.
    """
    trials = result.read("trials")
    if trials.empty:
        return {}
    trials = _trials(trials, result.read("screens"), is_counted)
    words = result.read("words")
    parts = {
        "sentences": result.read("sentences"),
        "words": _words(words),
        "regions": _regions(result.read("regions")),
        "fixations": _fixations(result.read("fixations"), words),
    }
    if predictions is not None:
        own = predictions[predictions["participant"] == result.session.participant]
        parts["predictions"] = own[own["trial"].isin(trials["trial"])]
    context = trials[_CONTEXT].set_index("trial", drop=False)
    tables = {name: _in_context(rows, context) for name, rows in parts.items() if len(rows)}
    return {"trials": trials, **tables}


def participants_table(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The verdicts, with the flag that the other tables have."""
    return verdicts.assign(excluded=verdicts["verdict"] == "excluded")


def _trials(trials: pd.DataFrame, screens: pd.DataFrame, is_counted: bool) -> pd.DataFrame:
    by_screen = screens.reindex(columns=["trial", *screens.columns.difference(_IDS, sort=False)])
    trials = _making_way(trials, [*SCREEN_MEASURES, "trial_label", "included"])
    trials = trials.rename(columns={"label": "trial_label"})
    trials = trials.assign(
        included=(select_trials(trials).why == "") & is_counted,
        **by_screen.set_index("trial").reindex(trials["trial"]).set_axis(trials.index),
    )
    return trials.reindex(columns=list(dict.fromkeys([*_CONTEXT, *trials])))


def _words(words: pd.DataFrame) -> pd.DataFrame:
    if words.empty:
        return words
    sentences = words.sort_values("word", kind="stable").groupby(["trial", "sentence"])["word"]
    added = {
        "word_length": words["text"].astype(object).map(_letter_count),
        "word_in_sentence": (sentences.cumcount() + 1).mask(is_fixated_only(words)),
        "sentence_length": sentences.transform("size").mask(is_fixated_only(words)),
    }
    return _making_way(words, added).assign(**added)


def _regions(regions: pd.DataFrame) -> pd.DataFrame:
    if regions.empty:
        return regions
    added = {"region_length": regions["text"].astype(object).map(_letter_count)}
    return _making_way(regions, added).assign(**added)


def _letter_count(text: object) -> int | None:
    return sum(map(str.isalnum, text)) if isinstance(text, str) and text else None


def _fixations(fixations: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    if fixations.empty:
        return fixations
    of_word = ["text", "sentence", "label"]
    fixations = _making_way(fixations, ["fixation", *of_word])
    fixations.insert(0, "fixation", fixations.groupby("trial").cumcount() + 1)
    types = {"trial": object, "word": "Int64"}
    shown = words.reindex(columns=[*_WORD, *of_word]).astype(types)
    return fixations.astype(types).merge(shown, "left", on=_WORD, validate="many_to_one")


def _in_context(rows: pd.DataFrame, context: pd.DataFrame) -> pd.DataFrame:
    own = _making_way(rows.drop(columns=_IDS, errors="ignore"), _CONTEXT)
    return pd.concat([context.reindex(rows["trial"]).set_axis(rows.index), own], axis=1)


def _making_way(table: pd.DataFrame, added: Iterable[str]) -> pd.DataFrame:
    """A user's column that is named like an added one gets a prefix, as in results/."""
    renamed = {name: f"given_{name}" for name in added if name in table}
    for name in renamed:
        while renamed[name] in table:
            renamed[name] = f"given_{renamed[name]}"
    return table.rename(columns=renamed)
