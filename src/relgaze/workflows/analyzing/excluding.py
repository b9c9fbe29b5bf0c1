"""A study's exclusion rules, applied to its analysed sessions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from relgaze.analysis.exclusions import ExclusionSettings, Verdicts, judge, trial_measures
from relgaze.analysis.exclusions.measures import MEASURES
from relgaze.data.screen import Screen
from relgaze.data.store import Session, Store
from relgaze.data.store.digests import digest_of
from relgaze.data.store.parquet import is_sound, read_tables, write_table
from relgaze.data.store.sessions import of_participants
from relgaze.errors import InputError, did_you_mean
from relgaze.workflows.analyzing.cache import SessionTables
from relgaze.workflows.analyzing.results import SessionResult
from relgaze.workflows.config import CONFIG_NAME

_TEXT = ("participant", "task", "source", "trial", "status", "by_hand")
_STAGES = ("trials", "quality", "fixations")
_RAW = ("calibrations", "blocks")


def require_known_names(store: Store, settings: ExclusionSettings) -> None:
    """Refuse a name under `by_hand` that is nobody's, since whoever was meant would stay in."""
    if not settings.by_hand:
        return
    known = {session.participant for session in store.sessions()}
    known |= {rater.name for rater in store.form.raters()}
    known |= set(store.rating_imports.ratings()["user"])
    for name in settings.by_hand:
        if name not in known:
            hint = did_you_mean(name, sorted(known), least_likeness=0.4)
            raise InputError(
                f"{store.study / CONFIG_NAME} (exclusions.by_hand): the study has no participant "
                f"{name!r}.{hint} Correct the name, or remove it."
            )


def apply_rules(
    results: Sequence[SessionResult], settings: ExclusionSettings
) -> tuple[list[SessionResult], Verdicts]:
    """The results with their excluded trials marked, and the verdicts."""
    ids = {session.id for session in of_participants(result.session for result in results)}
    rows = [row for each in results if each.session.id in ids for row in _trial_rows(each)]
    types = dict.fromkeys(_TEXT, object) | {"session": int} | dict.fromkeys(MEASURES, float)
    verdicts = judge(pd.DataFrame(rows, columns=list(types)).astype(types), settings)
    excluded = verdicts.trials[verdicts.trials["exclusion"] != ""]
    reasons = {
        key: dict(zip(own["trial"], own["exclusion"], strict=True))
        for key, own in excluded.groupby(["participant", "session"])
    }
    marked = [
        replace(each, reasons=reasons.get((each.session.participant, each.session.number), {}))
        for each in results
    ]
    return marked, verdicts


def measures_path(tables: SessionTables) -> Path:
    """Where the session's measures are kept. Like a stage's, its name says what they came from."""
    key = digest_of(
        [tables.paths[stage].name for stage in _STAGES],
        [[part.tables.get(name) for name in _RAW] for part in tables.session.parts],
        tables.config.exclusions.correct_column,
        tables.session.source,
    )
    return tables.paths["trials"].with_name(f"measures-{key}.parquet")


def _trial_rows(result: SessionResult) -> list[dict[str, object]]:
    session, trials = result.session, result.read("trials")
    if trials.empty:
        return []
    by_hand = trials.reindex(columns=["excluded_by_reviewer"])["excluded_by_reviewer"]
    rows = trials[["participant", "task", "session", "source", "trial", "status"]].assign(
        by_hand=by_hand.astype(object).where(by_hand.notna(), "")
    )
    if not result.failure:
        measures = _measures(result.tables, session)
        rows = rows.assign(**{name: measures[name].to_numpy() for name in MEASURES})
    return [dict(zip(rows, row, strict=True)) for row in rows.to_numpy(object)]


def _measures(tables: SessionTables, session: Session) -> pd.DataFrame:
    if is_sound(path := measures_path(tables)):
        return read_tables([path])
    # A mouse's degrees are those of a screen that nobody measured.
    screen = Screen() if session.source == "mouse" else tables.screen
    measures = trial_measures(
        replace(session.read_raw(tables.files, _RAW), screen=screen),
        {stage: tables.read(stage) for stage in _STAGES},
        tables.config.fixations.eye,
        tables.config.exclusions.correct_column,
    )
    write_table(measures, path)
    return measures
