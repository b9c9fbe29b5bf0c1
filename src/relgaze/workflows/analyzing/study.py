"""Bringing a study's results up to date, or making the same of recordings in memory."""

import functools
import os
import threading
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze import __version__
from relgaze.analysis.frequency import check_frequencies
from relgaze.data.drafts import remove_dead_drafts
from relgaze.data.files import holding_lock, make_folder
from relgaze.data.recording import Recording
from relgaze.data.store import Session, Store
from relgaze.data.store.journal.claims import recover
from relgaze.data.store.parts import HeldRecording, Part
from relgaze.data.store.sessions import of_participants
from relgaze.errors import InputError, InputWarning, unknown_choice
from relgaze.jobs import Progress, no_progress
from relgaze.workflows.analyzing.cache import kept_in, tidied
from relgaze.workflows.analyzing.conditions import conditions_table
from relgaze.workflows.analyzing.corrections import corrections_table, warn_of_stale
from relgaze.workflows.analyzing.excluding import apply_rules, require_known_names
from relgaze.workflows.analyzing.making import make_missing
from relgaze.workflows.analyzing.results import (
    OF_STUDY,
    RESULTS,
    SessionResult,
    distinct_trial_names,
    header,
    record_of,
    study_rows,
    write_results,
)
from relgaze.workflows.analyzing.sessions import SessionTables
from relgaze.workflows.analyzing.stages import STAGES
from relgaze.workflows.config import Config, load_config


@dataclass(frozen=True)
class Analysis:
    """A study's results, which are current.

    Attributes:
        record: what results/analysis.json holds. Its `digest` changes whenever the results do.
        participants, exclusions: the verdicts and their reasons, as in docs/guides/exclusions.md.
        judged: the trials of those participants, with what the rules measured.
    """

    folder: Path
    sessions: list[SessionResult]
    record: Mapping[str, Any]
    participants: pd.DataFrame
    exclusions: pd.DataFrame
    judged: pd.DataFrame
    config: Config
    _conditions: Callable[[], pd.DataFrame] = field(default=pd.DataFrame, repr=False)

    def table(self, name: str) -> pd.DataFrame:
        """Return a table of the whole study, as results/NAME.csv has it."""
        if name in OF_STUDY:
            return getattr(self, name).copy()
        if name not in RESULTS:
            raise unknown_choice("table", name, [*RESULTS, *OF_STUDY])
        return study_rows(self.sessions, name).reindex(columns=header(self.sessions, name))

    @property
    def conditions(self) -> pd.DataFrame:
        """The mean of each measure by task, region and condition, with its interval."""
        return self._conditions()

    @property
    def counted_ids(self) -> set[int]:
        """The ids of the sessions that count as participants': see `of_participants`."""
        return {each.id for each in of_participants(result.session for result in self.sessions)}


_open: dict[tuple[int, Path], Analysis] = {}
"""The analyses whose blocks have not ended, by thread and study."""


@contextmanager
def analyzed(
    study: str | Path,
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

    Args:
        study: the study's folder.
        n_jobs: the cores to use. By default, all.
        scheduler: the address of a Dask scheduler, whose workers then do the work.
        progress: is told of long work, as the commands' progress bar is.

    Example:
        >>> with analyzed("my-study") as analysis:
        ...     print(analysis.participants["participant"].tolist())
        ['P01', 'P02']
    """
    study = Path(study)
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
        planned = [SessionTables.of(each, store.files, config) for each in sessions]
        analysis = _analysis(planned, folder, cache, n_jobs, scheduler, progress)
        with progress("Writing tables") as on_progress:
            corrections = corrections_table(analysis.sessions)
            of_study = {name: functools.partial(analysis.table, name) for name in OF_STUDY}
            of_study["corrections"] = functools.partial(corrections.copy)
            record = write_results(
                folder, analysis.sessions, of_study, dict(analysis.record), on_progress
            )
        _pass_on_warnings(analysis.sessions)
        warn_of_stale(corrections)
        try:
            _open[key] = replace(analysis, record=record)
            yield _open[key]
        finally:
            _open.pop(key, None)


def analysis_in_memory(sessions: Sequence[tuple[str, str, Recording]], config: Config) -> Analysis:
    """Analyse each (participant, task, recording) as an imported session, and write no file.

    A recording has its additions joined, and only its participant's trials. The analysis has no
    `files` in its record, and its `folder` does not exist.
    """
    numbers, planned = Counter[str](), []
    for at, (participant, task, recording) in enumerate(sorted(sessions, key=lambda x: x[0])):
        numbers[participant] += 1
        session = Session(
            id=at + 1,
            participant=participant,
            number=numbers[participant],
            task=task,
            source="imported",
            status="complete",
            created_at="",
            relgaze_version=__version__,
            provenance={},
            parts=(Part.of(recording),),
            selection=None,
            additions=None,
        )
        planned.append(SessionTables.of(session, HeldRecording(Path(), recording), config))
    if not planned:
        raise InputError("There is no recording to analyse. Name one or more.")
    analysis = _analysis(planned, Path(os.devnull) / "results", None, 1, None, no_progress)
    _pass_on_warnings(analysis.sessions)
    return analysis


def _analysis(
    planned: Sequence[SessionTables],
    folder: Path,
    cache: Path | None,
    n_jobs: int | None,
    scheduler: str | None,
    progress: Progress,
) -> Analysis:
    """Make the tables that the `cache` lacks, and apply the exclusion rules."""
    config = planned[0].config
    check_frequencies(config.language)
    with progress("Analysing sessions") as on_progress:
        kept = kept_in(cache) if cache else {}
        planned = [each.finding(kept) for each in planned]
        made = make_missing(planned, cache, n_jobs, scheduler, on_progress)
        kept |= made.kept
        if cache:
            keys = (key for each in planned for key in each.keys.values())
            kept = tidied(cache, {key: kept[key] for key in keys if key in kept})
    results = []
    names = distinct_trial_names([each.session for each in planned])
    for tables, trial_names in zip(planned, names, strict=True):
        failure = made.failures.get(tables.session.id)
        redone = [] if failure else [name for name in tables.missing() if name in STAGES]
        results.append(SessionResult(tables.finding(kept), trial_names, redone, failure))
    results, verdicts = apply_rules(results, config.exclusions)
    judged = verdicts.participants, verdicts.exclusions, verdicts.trials
    # Made when first wanted, as it reads every word.
    conditions = functools.cache(functools.partial(conditions_table, results))
    return Analysis(folder, results, record_of(results, config), *judged, config, conditions)


def _has_anything_to_analyze(session: Session) -> bool:
    """A session that has got no further than its calibration has nothing."""
    return any(part.trials or not part.journal for part in session.parts)


def _pass_on_warnings(results: Sequence[SessionResult]) -> None:
    """Issue each warning once, however many sessions share it, and whenever they were analysed."""
    titles = defaultdict(list)
    for result in results:
        for message in [] if result.failure else result.tables.warnings():
            titles[message].append(result.session.title)
    for message, (first, *others) in titles.items():
        more = f" and {len(others):,} more" if others else ""
        warnings.warn(f"{first}{more}: {message}", InputWarning, stacklevel=2)
