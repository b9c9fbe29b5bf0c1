"""Making the tables that are not kept, for several small sessions in one pass."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import pandas as pd

from relgaze.analysis.exclusions import trial_measures
from relgaze.analysis.fit import misfit
from relgaze.analysis.fixations.scale import UnknownScaleWarning
from relgaze.data.files import CannotWriteError
from relgaze.data.screen import Screen
from relgaze.data.store.digests import digest_of
from relgaze.data.store.sessions import read_together
from relgaze.errors import InputError, InputWarning, unexpected
from relgaze.jobs import OnProgress, WorkerDied, run_jobs
from relgaze.workflows.analyzing import cache
from relgaze.workflows.analyzing.pooling import by_session, likeness, pooled, with_own_names
from relgaze.workflows.analyzing.sessions import JUDGED, SessionTables, follows, reads
from relgaze.workflows.analyzing.stages import RecordingTables, cautions

# These bound a job's memory, and the work that is lost if it is interrupted.
_ROWS_IN_A_JOB = 2**17
_SESSIONS_IN_A_JOB = 100


@dataclass
class Outcome:
    """The rows that were made, by their keys, and why sessions failed, by their ids."""

    kept: dict[str, cache.KeptRows] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    def add(self, other: "Outcome") -> None:
        self.kept |= other.kept
        self.failures |= other.failures


def make_missing(
    planned: Sequence[SessionTables],
    folder: Path | None,
    n_jobs: int | None,
    scheduler: str | None,
    on_progress: OnProgress,
) -> Outcome:
    """Make the tables that the sessions lack, and keep them in `folder`, or else in memory."""
    outcome = Outcome()
    waiting = list(_in_jobs(planned, outcome.failures))
    done, total = 0, sum(map(len, waiting))
    on_progress(done, total)
    while waiting:
        groups, waiting = waiting, []
        jobs = {at: partial(make, group, folder) for at, group in enumerate(groups)}
        with closing(run_jobs(jobs, n_jobs, scheduler)) as running:
            for at, made in running:
                if not isinstance(made, WorkerDied):
                    outcome.add(made)
                elif len(groups[at]) > 1:
                    waiting += [[each] for each in groups[at]]
                    continue
                else:
                    outcome.failures[groups[at][0].session.id] = f"{made.message}."
                done += len(groups[at])
                on_progress(done, total)
    return outcome


def make(group: Sequence[SessionTables], folder: Path | None) -> Outcome:
    """Make the missing tables of sessions that lack the same ones, in as few passes as may be.

    If anything goes wrong, each half is tried by itself, until the fault is one session's.
    """
    outcome = Outcome()
    try:
        alike: dict[Hashable, list[tuple[SessionTables, RecordingTables]]] = defaultdict(list)
        for plan, tables in _read(group):
            alike[plan.session.source, likeness(tables)].append((plan, tables))
        for members in alike.values():
            outcome.kept |= _make_pooled(members, folder)
    except CannotWriteError:
        # Or a full disk would put results that lack these sessions in place of whole ones.
        raise
    except Exception as error:
        why = str(error) if isinstance(error, InputError) else unexpected(error)
    else:
        return outcome
    alike.clear()
    if len(group) == 1:
        return Outcome(failures={group[0].session.id: why})
    left = [each for each in group if each.keys[each.missing()[-1]] not in outcome.kept]
    for half in filter(None, [left[: len(left) // 2], left[len(left) // 2 :]]):
        outcome.add(make(half, folder))
    return outcome


def _in_jobs(
    planned: Sequence[SessionTables], failures: dict[int, str]
) -> Iterator[list[SessionTables]]:
    """Group the sessions that lack the same tables. Those whose files are damaged have failed."""
    lengths: dict[tuple[str, str], int] = {}
    filling: dict[Hashable, tuple[list[SessionTables], float]] = {}
    for each in planned:
        session = each.session
        stored = [table for part in session.stored_parts for table in part.tables.items()]
        try:
            lengths |= {x: each.files.count_rows(*x) for x in stored if x not in lengths}
        except InputError as error:
            failures[session.id] = str(error)
            continue
        if missing := each.missing():
            n_trials = sum(len(part.trials) for part in session.parts)
            n_rows = (
                sum(map(lengths.__getitem__, stored)) * (len(session.trials) + 1) / (n_trials + 1)
            )
            group, n_before = filling.get(missing, ([], 0))
            if group and (n_before + n_rows > _ROWS_IN_A_JOB or len(group) == _SESSIONS_IN_A_JOB):
                yield group
                group, n_before = [], 0
            filling[missing] = [*group, each], n_before + n_rows
    yield from (group for group, _ in filling.values())


def _read(group: Sequence[SessionTables]) -> Iterator[tuple[SessionTables, RecordingTables]]:
    """Read what the missing tables are made from. Sessions of one recording share the reading."""
    files, missing = group[0].files, group[0].missing()
    if not files.folder.is_dir():
        raise InputError(
            f"A worker cannot see {files.folder}. Keep the study on a disk that every worker has "
            "under that path."
        )
    earlier = sorted({each for name in missing for each in follows(name)} - set(missing))
    sharing: dict[Hashable, list[SessionTables]] = defaultdict(list)
    for each in group:
        session = each.session
        parts = [*session.parts, *filter(None, [session.additions])]
        whole = digest_of([part.model_dump(mode="json", exclude={"trials"}) for part in parts])
        sharing[session.id if session.selection is None else (whole, session.source)].append(each)
    for plans in sharing.values():
        sessions = [each.session for each in plans]
        needed = {read for name in missing for read in reads(name, sessions[0])} - {"screen"}
        for plan, recording in zip(
            plans, read_together(sessions, plans[0].files, needed), strict=True
        ):
            known = {name: plan.read(name) for name in earlier}
            corrections = plan.session.corrections_in_force
            yield plan, RecordingTables(recording, plan.config, corrections, known)


def _make_pooled(
    members: Sequence[tuple[SessionTables, RecordingTables]], folder: Path | None
) -> dict[str, cache.KeptRows]:
    """Make and keep the tables one by one, so that an interruption loses only the last."""
    kept: dict[str, cache.KeptRows] = {}
    n_sessions = len(members)
    pool = pooled([tables for _, tables in members])
    for name in members[0][0].missing():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            table = _judged(pool, members) if name == JUDGED else pool[name]
        if n_sessions > 1 and any(each.category is not UnknownScaleWarning for each in caught):
            raise InputError("A warning may be about one of these sessions only.")
        table, bounds = by_session(table, n_sessions)
        table, spans = with_own_names(table, n_sessions), {}
        # The boxes are judged with this table, since it tells which gaze is too noisy to judge by.
        placed = _own_rows(pool["fixations"], n_sessions) if name == "sharing" else None
        for (plan, own), (start, stop) in zip(members, pairwise(bounds.tolist()), strict=True):
            said = [str(each.message) for each in caught]
            said += cautions(name, own.recording, table, slice(start, stop))
            if placed and (doubt := misfit(next(placed), own.recording.words, table[start:stop])):
                said.append(doubt)
            spans[plan.keys[name]] = start, stop, said
        kept |= cache.keep(folder, name, table, spans)
    return kept


def _own_rows(pooled_table: pd.DataFrame, n_sessions: int) -> Iterator[pd.DataFrame]:
    table, bounds = by_session(pooled_table, n_sessions)
    table = with_own_names(table, n_sessions)
    return (table[start:stop] for start, stop in pairwise(bounds.tolist()))


def _judged(
    pool: RecordingTables, members: Sequence[tuple[SessionTables, RecordingTables]]
) -> pd.DataFrame:
    trials, starts = by_session(pool["trials"], len(members))
    first, *others = (tables.recording for _, tables in members)
    if members[0][0].session.source == "mouse":
        # A mouse's degrees are those of a screen that nobody measured.
        first = replace(first, screen=Screen())
    return trial_measures(
        first,
        {name: pool[name] for name in follows(JUDGED)} | {"trials": trials},
        pool.config.fixations.eye,
        pool.config.exclusions.correct_column,
        list(zip(others, starts[1:].tolist(), strict=False)),
    )
