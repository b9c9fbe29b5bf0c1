"""Bringing a study's results up to date."""

import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.data.drafts import remove_dead_drafts
from relgaze.data.files import holding_lock, make_folder
from relgaze.data.recording import Recording
from relgaze.data.store import Session, Store
from relgaze.data.store.journal.claims import recover
from relgaze.data.store.sessions import of_participants
from relgaze.errors import InputError, InputWarning
from relgaze.jobs import OnProgress, Progress, WorkerDied, no_progress, run_jobs
from relgaze.workflows.analyzing.cache import SessionTables, remove_all_but
from relgaze.workflows.analyzing.corrections import corrections_table, warn_of_stale
from relgaze.workflows.analyzing.excluding import apply_rules, measures_path, require_known_names
from relgaze.workflows.analyzing.results import (
    SessionResult,
    distinct_trial_names,
    joined,
    write_results,
)
from relgaze.workflows.config import Config, load_config


@dataclass(frozen=True)
class Analysis:
    """A study's results, which are current.

    Attributes:
        record: what results/analysis.json holds.
        participants, exclusions: the verdicts and their reasons, as in docs/exclusions.md.
        judged: the trials of those participants, with what the rules measured.
    """

    folder: Path
    sessions: list[SessionResult]
    record: Mapping[str, Any]
    participants: pd.DataFrame
    exclusions: pd.DataFrame
    judged: pd.DataFrame
    config: Config

    def table(self, name: str) -> pd.DataFrame:
        """Return a table of the whole study, as results/NAME.csv has it."""
        if name in ("participants", "exclusions"):
            return (self.participants if name == "participants" else self.exclusions).copy()
        tables = [each.read(name) for each in self.sessions]
        return joined(tables).reindex(columns=list(dict.fromkeys(c for t in tables for c in t)))

    @property
    def counted_ids(self) -> set[int]:
        """Of the sessions that are `of_participants`."""
        return {each.id for each in of_participants(result.session for result in self.sessions)}


_open: dict[tuple[int, Path], Analysis] = {}
"""By thread and study."""


@contextmanager
def analyzed(
    study: Path,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Iterator[Analysis]:
    """Make whatever is out of date in the study's results/, and keep it so during the block.

    A session that fails is left out of the tables, and has a `failure`. Another analysis of the
    same study waits for this one. A session that was killed is recovered first, and one that is
    being recorded gives the trials that it has finished. A block within another's, for the
    same study, gets the same analysis.
    """
    key = threading.get_ident(), study.resolve()
    if key in _open:
        yield _open[key]
        return
    store = Store(study)
    folder = study / "results"
    cache = folder.absolute() / ".cache"
    make_folder(cache)
    with holding_lock(cache / "lock"):
        remove_dead_drafts(cache)
        remove_dead_drafts(folder)
        config = load_config(study)
        recover(store)
        sessions = list(filter(_has_anything_to_analyze, store.sessions()))
        if not sessions:
            raise InputError(
                f"The study {study} has no recordings. Add some with 'relgaze run' or "
                "'relgaze import'."
            )
        require_known_names(store, config.exclusions)
        with progress("Analysing sessions") as on_progress:
            planned = [SessionTables.of(each, store.files, config, cache) for each in sessions]
            redone, failures = _make_missing(planned, n_jobs, scheduler, on_progress)
        results = [
            SessionResult(tables, names, redone.get(at, []), failures.get(at))
            for at, (tables, names) in enumerate(
                zip(planned, distinct_trial_names(sessions), strict=True)
            )
        ]
        with progress("Writing tables") as on_progress:
            results, verdicts = apply_rules(results, config.exclusions)
            of_study = {"participants": verdicts.participants, "exclusions": verdicts.exclusions}
            of_study["corrections"] = corrections_table(results)
            record = write_results(folder, results, of_study, config, on_progress)
        current = {path for tables in planned for path in tables.paths.values()}
        remove_all_but(cache, current | set(map(measures_path, planned)))
        _pass_on_warnings(results, record)
        warn_of_stale(of_study["corrections"])
        try:
            _open[key] = Analysis(
                folder,
                results,
                record,
                verdicts.participants,
                verdicts.exclusions,
                verdicts.trials,
                config,
            )
            yield _open[key]
        finally:
            _open.pop(key, None)


def analysis_in_memory(sessions: Sequence[tuple[str, str, Recording]], config: Config) -> Analysis:
    """Analyse each (participant, task, recording) as a session of a study, and write no file."""
    raise NotImplementedError


def _has_anything_to_analyze(session: Session) -> bool:
    """Not so a session that has got no further than its calibration."""
    return any(part.trials or not part.journal for part in session.parts)


def _make_missing(
    planned: Sequence[SessionTables],
    n_jobs: int | None,
    scheduler: str | None,
    on_progress: OnProgress,
) -> tuple[dict[int, list[str]], dict[int, str]]:
    """The stages that were made, and the failures, by the session's position."""
    missing, failures = {}, {}
    for at, tables in enumerate(planned):
        try:
            for part in filter(None, [*tables.session.parts, tables.session.additions]):
                tables.files.check(part)
        except InputError as error:
            failures[at] = str(error)
            continue
        if stages := tables.missing():
            missing[at] = stages
    jobs = {at: partial(planned[at].make, stages) for at, stages in missing.items()}
    on_progress(0, len(jobs))
    with closing(run_jobs(jobs, n_jobs, scheduler)) as running:
        for done, (at, failure) in enumerate(running, start=1):
            if failure:
                failures[at] = f"{failure.message}." if isinstance(failure, WorkerDied) else failure
                del missing[at]
            on_progress(done, len(jobs))
    return missing, failures


def _pass_on_warnings(results: Sequence[SessionResult], record: Mapping[str, Any]) -> None:
    """Each once, however many sessions share it, and whether or not they were analysed just now."""
    titles = defaultdict(list)
    for result, entry in zip(results, record["sessions"], strict=True):
        for message in entry["warnings"]:
            titles[message].append(result.session.title)
    for message, (first, *others) in titles.items():
        more = f" and {len(others):,} more" if others else ""
        warnings.warn(f"{first}{more}: {message}", InputWarning, stacklevel=2)
