"""The report: one HTML file, which needs no other file, no network and no script."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from relgaze.jobs import OnProgress
from relgaze.models.base import in_display_order
from relgaze.report.contents import Contents, ModelResults
from relgaze.report.html import write_page
from relgaze.report.sessions import summarize_sessions
from relgaze.report.trials import TrialView, TrialViews, records


class Score(NamedTuple):
    """How a score is shown: under a heading, times a factor, to some decimals."""

    heading: str
    factor: int
    decimals: int


_SCORES = {
    "accuracy": Score("Accuracy, %", 100, 1),
    "balanced_accuracy": Score("Balanced accuracy, %", 100, 1),
    "perplexity": Score("Perplexity", 1, 2),
    "auc": Score("AUC, R against I", 1, 2),
}
# Each has a colour of its own in report.css. Other classes share the colours `k0` to `k4`.
_MEANINGS = {"I": "irrelevant", "R": "relevant", "C": "correct answer"}
_OTHER_COLOURS = 5


def write_report(contents: Contents, path: Path, on_progress: OnProgress | None = None) -> None:
    """Replace `path` atomically with the page. Progress is counted in sessions."""
    sessions = records(summarize_sessions(contents.trials, contents.validations))
    views = TrialViews(contents)

    def trials_of(at: int) -> Iterator[TrialView]:
        if on_progress:
            on_progress(at, len(sessions))
        return views.of_session(sessions[at]["participant"], sessions[at]["session"])

    write_page(
        path,
        "index.html",
        title=contents.title,
        cautions=contents.cautions,
        sessions=sessions,
        trials_of=trials_of,
        colours=_colours(contents),
        meanings=_MEANINGS,
        models=contents.models,
        **(_model_tables(contents.models) if contents.models else {}),
    )


def _colours(contents: Contents) -> dict[str, str]:
    """Each class in the order shown, and the name of its colour."""
    labels = set(contents.words["label"].dropna()) if "label" in contents.words else set()
    classes = in_display_order(
        list(labels.union(contents.models.classes if contents.models else []))
    )
    if _MEANINGS.keys() >= set(classes):
        return {name: name for name in classes}
    return {name: f"k{at % _OTHER_COLOURS}" for at, name in enumerate(classes)}


def _model_tables(models: ModelResults) -> Mapping[str, Any]:
    estimates: dict[str, dict[str, Any]] = {}
    for row in records(models.scores):
        estimates.setdefault(row["model"], {})[row["score"]] = row
    confusion = pd.crosstab(models.predictions["label"], models.predictions["predicted"])
    confusion = confusion.reindex(index=models.classes, columns=models.classes, fill_value=0)
    known = set(models.scores["score"])
    return {
        "scores": {name: score for name, score in _SCORES.items() if name in known},
        "estimates": estimates,
        "confusion": confusion.to_dict("index"),
    }
