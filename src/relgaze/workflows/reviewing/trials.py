"""The trials to review, as the analysis and the predictions stood when they were last made."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from relgaze.analysis.exclusions.rules import BY_HAND
from relgaze.data.corrections import Correction
from relgaze.data.store import Session, Store
from relgaze.errors import InputError
from relgaze.workflows.analyzing import Analysis
from relgaze.workflows.analyzing.results import SessionResult, distinct_trial_names
from relgaze.workflows.analyzing.selection import check_task
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.relevance.held_out import StudyPredictions

Key = tuple[str, str]
"""A participant and a trial, as results/ names them."""
Basis = tuple[str, int, tuple[int, ...]]
"""What a trial's tables were made from: the settings, its session, and its corrections' ids."""


@dataclass(frozen=True, eq=False)
class ListedTrial:
    """One trial.

    Attributes:
        row: its row of trials.csv, labels and all, without the empty cells.
        predictions: each class's probability, by sentence. A `whole` trial is its sentence 1.
        origin: where those came from, in words.
        line_doubt: the mean chance that a fixation is on another line than it was given.
        broken_rules: the exclusion rules that it or its participant breaks, in words.
        basis: all this holds only while that is unchanged.
    """

    key: Key
    row: dict[str, Any]
    screen_px: tuple[int, int] | None
    predictions: dict[int, dict[str, float]]
    origin: str | None
    whole: bool
    line_doubt: float | None
    broken_rules: list[str]
    basis: Basis

    def given(self, basis: Basis | None) -> "ListedTrial":
        """Return the trial, without its predictions if they were made on another basis."""
        return self if basis == self.basis else replace(self, predictions={}, origin=None)

    @property
    def uncertainty(self) -> float | None:
        """The mean entropy of its predictions: 0 if they are sure, 1 if all classes are alike."""
        if not self.predictions:
            return None
        probabilities = np.array([list(each.values()) for each in self.predictions.values()])
        most = np.log(max(probabilities.shape[1], 2))
        return float(entr(probabilities).sum(axis=1).mean() / most)


def check_request(study: Path, task: str | None) -> None:
    """Refuse what can be refused without analysing the study."""
    sessions = Store(study).sessions()
    load_config(study)
    if not sessions:
        raise InputError(
            f"The study {study} has no recordings to review. Add some with 'relgaze run' or "
            "'relgaze import'."
        )
    check_task(study, sessions, task)


def bases(sessions: Sequence[Session], config: Config) -> dict[Key, Basis]:
    """Return the basis of every trial."""
    settings, found = config.model_dump_json(), {}
    for session, names in zip(sessions, distinct_trial_names(sessions), strict=True):
        ids = defaultdict(list)
        for each in session.corrections_in_force:
            ids[each.trial].append(each.id)
        for own, name in names.items():
            found[session.participant, name] = settings, session.id, tuple(ids[own])
    return found


def list_trials(
    results: Sequence[SessionResult], analysis: Analysis, predictions: StudyPredictions | None
) -> Iterator[ListedTrial]:
    """The trials of those sessions, in the order recorded."""
    probabilities, origins = _by_trial(predictions.table) if predictions else ({}, {})
    whole_tasks = (
        {each.task for each in predictions.tasks if each.whole_trials} if predictions else ()
    )
    rules = _broken_rules(analysis.exclusions)
    made_on = bases([each.session for each in analysis.sessions], analysis.config)
    for result in results:
        session, doubts = result.session, _line_doubts(result.read("fixations"))
        for cells in result.read("trials").to_dict("records"):
            row = {str(name): cell for name, cell in cells.items() if not _is_empty(cell)}
            key = session.participant, row["trial"]
            yield ListedTrial(
                key=key,
                row=row,
                screen_px=result.tables.screen.size_px,
                predictions=probabilities.get(key, {}),
                origin=origins.get(key),
                whole=session.task in whole_tasks,
                line_doubt=doubts.get(row["trial"]),
                broken_rules=rules["participant", key[0], session.task] + rules[("trial", *key)],
                basis=made_on[key],
            )


def count_corrections(corrections: Iterable[Correction]) -> Counter[str]:
    """Count a trial's checked corrections that are "applied", "stale", and "excluding"."""
    counts = Counter[str]()
    for each in corrections:
        counts["stale" if each.stale else "applied"] += 1
        counts["excluding"] += each.kind == "exclude" and not each.stale
    return counts


def _is_empty(cell: Any) -> bool:
    return pd.isna(cell) is True


def _by_trial(table: pd.DataFrame) -> tuple[dict[Key, dict[int, dict[str, float]]], dict[Key, str]]:
    classes = {name.removeprefix("p_"): name for name in table.columns if name.startswith("p_")}
    probabilities: dict[Key, dict[int, dict[str, float]]] = defaultdict(dict)
    origins = {}
    for row in table.to_dict("records"):
        key = row["participant"], row["trial"]
        known = {name: row[column] for name, column in classes.items() if pd.notna(row[column])}
        probabilities[key][int(row["sentence"])] = known
        origins[key] = row["origin"]
    return probabilities, origins


def _line_doubts(fixations: pd.DataFrame) -> dict[Any, float]:
    if "line_confidence" not in fixations:
        return {}
    confidence = fixations["line_confidence"].astype(float).groupby(fixations["trial"]).mean()
    return (1 - confidence.dropna()).to_dict()


def _broken_rules(exclusions: pd.DataFrame) -> defaultdict[tuple[str, ...], list[str]]:
    rules = defaultdict[tuple[str, ...], list[str]](list)
    for row in exclusions.to_dict("records"):
        if row["level"] == "participant":
            key = "participant", row["participant"], row["task"]
            rules[key].append(f"participant: {row['reason']}")
        # A reviewer's own are read afresh, and "wrong answer" would tell of the response.
        elif row["rule"] not in (BY_HAND, "answers"):
            rules["trial", row["participant"], row["trial"]].append(row["reason"])
    return rules
