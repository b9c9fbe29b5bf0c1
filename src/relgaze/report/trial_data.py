"""The trials as the page's script reads them: compact, with each line of text stored once."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.arrays import Ints
from relgaze.data.recording import durations_ms
from relgaze.data.scrolling import SCROLL, in_document
from relgaze.report.contents import Contents, classes_of
from relgaze.report.scanpaths import EDGES, text_area, trimmed
from relgaze.report.sessions import SESSION
from relgaze.report.trials import Row, records

TRIAL = ["participant", "trial"]
WORD_COLUMNS = [*SESSION, "trial", "text", *EDGES, "sentence", "label", "total_time_ms"]
FIXATION_COLUMNS = [*TRIAL, "start_ms", "end_ms", "duration_ms", "x", "y", SCROLL, "corrected_y"]

_TRIAL_COLUMNS = [
    *(*SESSION, "task", "source", "trial", "item", "status", "prompt", "label"),
    *("response", "correct", "duration_ms", "data_loss", "exclusion"),
]
_NO_SENTENCE = -1


def shown_trials(contents: Contents) -> list[Row]:
    """Return the trials that the page shows: no practice, failure or person excluded by hand."""
    trials = contents.trials.reindex(columns=_TRIAL_COLUMNS)
    trials = trials[~trials["participant"].isin(list(contents.rules.by_hand))]
    return records(trials[~trials["status"].isin(["practice", "failed"])])


def trial_data(contents: Contents, trials: list[Row]) -> dict[str, Any]:
    """Return what report.js draws. Positions are whole pixels, and unknown facts are left out.

    Returns:
        runs: `[texts, lefts, rights]` of the words that share a line and a sentence.
        sessions: `participant, number, task, source`, the `area` of its text, its `screen`, and
            whether its task's predictions are `doubted`.
        classes: those that `chances` are of, in their order.
        trials: their facts, with `lines`: `[run, top, bottom, sentence]`; `dwell`: the ms on each
            word; `gaze`: x, y, ms and the corrected y's offset, for each fixation in turn; and
            `judged`: `[sentence, label, predicted, chances in %]`, just one if it is `whole`.
            If its text scrolled, `scroll` is the furthest, and y is in the document's pixels.
    """
    words, gaze, predictions = (
        _PackedWords(contents.words),
        _PackedGaze(contents.fixations),
        _PackedPredictions(contents),
    )
    unusual = contents.unusual.reindex(columns=[*TRIAL, "score", "flagged", "oddities"])
    scores = {_key(row): round(row["score"], 1) for row in records(unusual)}
    oddities = {_key(row): row["oddities"] or "" for row in records(unusual) if row["flagged"]}
    whole_tasks = {each.task for each in contents.models if each.whole_trials}
    doubted = {each.task for each in contents.models if each.cautions}
    sessions: dict[tuple[str, int], dict[str, Any]] = {}
    packed = []
    for row in trials:
        key, session = _key(row), (row["participant"], row["session"])
        if session not in sessions:
            sessions[session] = {
                **{name: row[name] for name in ("participant", "task", "source")},
                "at": len(sessions),
                "number": int(row["session"]),
                "doubted": row["task"] in doubted,
                "area": words.areas.get(session),
                "screen": contents.screens.get(session),
            }
        labels = words.labels(key)
        is_whole = row["label"] is not None or (
            row["task"] in whole_tasks and not any(labels.values())
        )
        facts = {
            "session": sessions[session]["at"],
            **{
                name: None if row[name] is None else str(row[name])
                for name in ("trial", "item", "prompt", "response", "exclusion")
            },
            "status": None if row["status"] == "complete" else row["status"],
            "right": None if row["correct"] is None else bool(row["correct"]),
            "ms": None if row["duration_ms"] is None else round(row["duration_ms"]),
            "loss": None if row["data_loss"] is None else round(100 * row["data_loss"]),
            "score": scores.get(key),
            "odd": oddities.get(key),
            "whole": is_whole or None,
            **predictions.of(key, {1: row["label"]} if is_whole else labels),
            **words.of(key),
            "gaze": gaze.of(key),
            "scroll": gaze.furthest_scroll(key),
        }
        packed.append({name: fact for name, fact in facts.items() if fact is not None})
    return {
        "runs": list(words.runs),
        "sessions": list(sessions.values()),
        "classes": predictions.classes,
        "origins": list(predictions.origins),
        "trials": packed,
    }


Key = tuple[str, str]


def _key(row: Row) -> Key:
    return row["participant"], row["trial"]


def _positions(table: pd.DataFrame) -> Mapping[Any, Any]:
    return table.groupby(TRIAL, sort=False).indices


def _whole(table: pd.DataFrame) -> Ints:
    return table.to_numpy(float, na_value=0).round().astype(np.int64)


class _PackedWords:
    def __init__(self, words: pd.DataFrame) -> None:
        words = words.reindex(columns=WORD_COLUMNS).dropna(subset=EDGES)
        self.runs: dict[tuple[tuple[Any, ...], ...], int] = {}
        # One area for a whole session gives its screens one scale.
        self.areas = {
            session: [round(edge) for edge in text_area(trimmed(own)) or ()]
            for session, own in words[[*SESSION, *EDGES]].groupby(SESSION)
        }
        self._at = _positions(words)
        self._texts = words["text"].to_numpy(object, na_value="")
        self._labels = words["label"].astype(object).to_numpy(na_value=None)
        self._across = _whole(words[["left", "right"]])
        places = words[["top", "bottom", "sentence"]].astype(float)
        self._places = _whole(places.fillna(_NO_SENTENCE))
        self._dwell = _whole(words[["total_time_ms"]])[:, 0]

    def labels(self, key: Key) -> dict[int, str | None]:
        """Return a trial's labels by the sentence's number, in the order of the words."""
        at = self._at.get(key, [])
        labels = dict(zip(self._places[at, 2].tolist(), self._labels[at], strict=True))
        labels.pop(_NO_SENTENCE, None)
        return labels

    def of(self, key: Key) -> dict[str, Any]:
        at = self._at.get(key, [])
        return {"lines": list(self._lines(at)), "dwell": self._dwell[at].tolist()}

    def _lines(self, at: Ints) -> Iterator[list[int]]:
        places, texts = self._places[at], self._texts[at].tolist()
        lefts, rights = self._across[at].T.tolist()
        breaks = np.flatnonzero(np.diff(places, axis=0).any(axis=1)) + 1
        for start, end in pairwise([0, *breaks.tolist(), len(at)] if len(at) else []):
            run = tuple(tuple(each[start:end]) for each in (texts, lefts, rights))
            yield [self.runs.setdefault(run, len(self.runs)), *places[start].tolist()]


class _PackedGaze:
    def __init__(self, fixations: pd.DataFrame) -> None:
        placed = fixations.reindex(columns=FIXATION_COLUMNS).dropna(subset=["x", "y"])
        placed = placed.sort_values("start_ms", kind="stable")
        self._at = _positions(placed)
        self._scroll = placed[SCROLL].to_numpy(float, na_value=np.nan)
        placed = in_document(placed)
        shown = placed[["x", "y"]].assign(
            ms=durations_ms(placed), moved=placed["corrected_y"] - placed["y"]
        )
        self._values = _whole(shown)

    def of(self, key: Key) -> list[int]:
        return self._values[self._at.get(key, [])].ravel().tolist()

    def furthest_scroll(self, key: Key) -> int | None:
        """Return how far a trial's document scrolled in pixels, or None if it has no scroll."""
        scroll = self._scroll[self._at.get(key, [])]
        return None if np.isnan(scroll).all() else round(float(np.nanmax(scroll)))


class _PackedPredictions:
    def __init__(self, contents: Contents) -> None:
        self.classes = classes_of(map(str, contents.predictions), contents.scale)
        columns = [f"p_{name}" for name in self.classes]
        table = contents.predictions.reindex(
            columns=[*TRIAL, "sentence", "predicted", "origin", *columns]
        )
        self.origins: dict[str, int] = {}
        self._at = _positions(table)
        self._rows = table[["sentence", "predicted", "origin"]].to_numpy(object)
        self._chances = _whole(100 * table[columns])

    def of(self, key: Key, labels: Mapping[int, str | None]) -> dict[str, Any]:
        at = self._at.get(key, [])
        predicted = {
            sentence: [name, chances]
            for (sentence, name, _), chances in zip(
                self._rows[at].tolist(), self._chances[at].tolist(), strict=True
            )
        }
        judged = [[number, label, *predicted.get(number, ())] for number, label in labels.items()]
        if not predicted:
            return {"judged": judged}
        origin = self.origins.setdefault(self._rows[at[0], 2], len(self.origins))
        return {"judged": judged, "origin": origin}
