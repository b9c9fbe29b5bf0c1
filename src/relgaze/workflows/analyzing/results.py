"""The study's tables, their CSV files, and the record of how they were made."""

import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze import __version__
from relgaze.data.csv_output import write_csv
from relgaze.data.files import mixture_note, replacing, replacing_together
from relgaze.data.held_files import patiently
from relgaze.data.recording import Recording
from relgaze.data.store import Session
from relgaze.data.store.digests import digest_of
from relgaze.data.store.parquet import DamagedTableError
from relgaze.jobs import OnProgress
from relgaze.workflows.analyzing.cache import code_version
from relgaze.workflows.analyzing.sessions import SessionTables, in_order, pieces_of
from relgaze.workflows.config import Config

RESULTS = (
    "fixations",
    "words",
    "regions",
    "sentences",
    "sharing",
    "screens",
    "trials",
    "visits",
    "quality",
    "rejected_fixations",
)
OF_STUDY = ("participants", "exclusions", "conditions")
"""The tables that are made from all sessions together."""
RECORD = "analysis.json"
EXPLORATION = "explore.html"

_ROWS_AT_ONCE = 2**14
_IDS = ("participant", "session", "item", "trial")
_TRIAL_IDS = (*_IDS, "task", "source", "status", "excluded", "exclusion")
_ADDED_TO_TRIALS = ("session", "task", "source", "excluded", "exclusion")
# They say the same on every row of their file.
_LEFT_OUT = {"fixations": ("accepted", "reason"), "rejected_fixations": ("accepted",)}


@dataclass(frozen=True)
class SessionResult:
    """One session's share of the study's tables.

    Attributes:
        trial_names: what the study's tables call each of its trials.
        redone: the stages that this run made.
        failure: why it has no tables, if it has none.
        reasons: why each excluded trial is, by its name in the study's tables.
    """

    tables: SessionTables
    trial_names: Mapping[str, str]
    redone: Sequence[str]
    failure: str | None
    reasons: Mapping[str, str] = field(default_factory=dict)

    @property
    def session(self) -> Session:
        return self.tables.session

    def recording(self, tables: Collection[str]) -> Recording:
        """Return those tables of its recording, as it is analysed."""
        return self.tables.recording(tables)

    def read(self, name: str) -> pd.DataFrame:
        """Return its rows of one of the `RESULTS`, as `study_rows` does."""
        return study_rows([self], name)

    @cached_property
    def _items(self) -> dict[str, str | None]:
        return {} if self.failure else _items([self])[0]


def study_rows(
    results: Sequence[SessionResult], name: str, only: Collection[str] | None = None
) -> pd.DataFrame:
    """Return the sessions' rows of one of the `RESULTS`, in their order, after columns of ids.

    A failed session has only trials, which say so. If there are no rows, there are no columns.

    Args:
        only: the stage's columns that are wanted, if not all, since each takes time to join.
    """
    sound = np.flatnonzero([not each.failure for each in results])
    kept = pieces_of([results[at].tables for at in sound], name)
    if only is not None:
        kept = [(rows.filter(["trial", *only]), owners) for rows, owners in kept]
    table, owners = in_order(kept)
    pieces = [(table, sound[owners])]
    for at, each in enumerate(results):
        if each.failure and name == "trials":
            failed = pd.DataFrame({"trial": each.session.trials, "status": "failed"})
            pieces.append((failed, np.full(len(failed), at)))
    table, owners = in_order(pieces)
    if table.empty:
        return pd.DataFrame()

    # The ids are worked out once for each trial.
    codes, names = pd.factorize(table["trial"].astype(object), use_na_sentinel=False)
    pairs, of_row = np.unique(owners * len(names) + codes, return_inverse=True)
    items = _items(results) if len(results) > 1 else [results[0]._items]
    ids: list[tuple[object, ...]] = []
    for at, code in zip(*np.divmod(pairs, len(names)), strict=True):
        result, session, own = results[at], results[at].session, names[code]
        trial = result.trial_names.get(own, own)
        ids.append((session.participant, session.number, items[at].get(own), trial))
        if name == "trials":
            why = result.reasons.get(trial)
            ids[-1] += session.task, session.source, why is not None, why
    front = pd.DataFrame(ids, columns=[*_IDS, *_ADDED_TO_TRIALS[1:]] if name == "trials" else _IDS)
    if name == "trials":
        front["exclusion"] = front["exclusion"].astype("string")
    headings = _own_columns(name, columns := table.columns.tolist())
    front, rest = front.take(of_row), table.take(list(map(columns.index, headings)), axis=1)
    rest.columns = list(headings.values())
    front.index = rest.index = pd.RangeIndex(len(table))
    return pd.concat([front, rest], axis=1)


def header(results: Sequence[SessionResult], name: str) -> list[str]:
    """Return the columns of results/NAME.csv: all that any session has, the ids first."""
    names = dict.fromkeys(_TRIAL_IDS if name == "trials" else _IDS)
    kept = {each.tables.kept[name].table: each.tables for each in results if not each.failure}
    for table, tables in kept.items():
        try:
            columns = table.columns
        except DamagedTableError:
            columns = list(tables.read(name))
        names |= dict.fromkeys(_own_columns(name, columns).values())
    return list(names)


def _items(results: Sequence[SessionResult]) -> list[dict[str, str | None]]:
    """For each session, map its own names for its trials to their items."""
    items: list[dict[str, str | None]] = [{} for _ in results]
    sound = [at for at, each in enumerate(results) if not each.failure]
    for trials, owners in pieces_of([results[at].tables for at in sound], "trials"):
        if trials.empty:
            continue
        names, of_trial = (trials[x].to_numpy(object, na_value=None) for x in ("trial", "item"))
        for owner, trial, item in zip(owners, names, of_trial, strict=True):
            items[sound[owner]][trial] = item
    return items


def distinct_trial_names(sessions: Sequence[Session]) -> Iterator[dict[str, str]]:
    """Yield for each session names for its trials that no other trial of its participant has.

    A session that repeats an earlier one's names has its number added to each: "7" becomes "7@2".
    """
    taken: defaultdict[str, set[str]] = defaultdict(set)
    for session in sessions:
        suffix = ""
        while taken[session.participant] & {trial + suffix for trial in session.trials}:
            suffix += f"@{session.number}"
        names = {trial: trial + suffix for trial in session.trials}
        taken[session.participant].update(names.values())
        yield names


def record_of(results: Sequence[SessionResult], config: Config) -> dict[str, Any]:
    """Describe all that the results were made from, under a `digest` of it."""
    made_from = {
        "relgaze_version": __version__,
        "code_version": code_version(),
        "settings": config.model_dump(
            mode="json",
            include={"screen", "fixations", "lines", "measures", "exclusions"}
            | ({"language"} if config.language else set()),
        ),
        "sessions": [_inputs(result) for result in results],
    }
    return {"digest": digest_of(made_from), **made_from}


def write_results(
    folder: Path,
    results: Sequence[SessionResult],
    of_study: Mapping[str, Callable[[], pd.DataFrame]],
    record: dict[str, Any],
    on_progress: OnProgress,
) -> dict[str, Any]:
    """Bring the CSV files and their record up to date, and return the record.

    Args:
        of_study: what makes each further table from the results and the settings, by name.
        record: as from `record_of`. It gains the `files`.
    """
    names = [*RESULTS, *of_study]
    if (earlier := _intact_record(folder, names)) and earlier.get("digest") == record["digest"]:
        return earlier
    record["files"] = {}
    with replacing_together(folder / RECORD):
        for done, name in enumerate(names):
            on_progress(done, len(names))
            with replacing(folder / f"{name}.csv") as draft:
                if name in of_study:
                    write_csv(table := of_study[name](), draft)
                    rows = len(table)
                else:
                    rows = _write_table(name, results, draft)
                record["files"][f"{name}.csv"] = {"rows": rows, "sha256": _sha256(draft)}
        with replacing(folder / RECORD) as draft:
            draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    return record


def _own_columns(name: str, columns: Sequence[str]) -> dict[str, str]:
    """Map a stage's other columns to their headings, since a user's may be named like an id."""
    left_out = ("participant", "item", "trial", *_LEFT_OUT.get(name, ()))
    reserved = _ADDED_TO_TRIALS if name == "trials" else ("session",)
    return {
        column: f"given_{column}" if column in reserved else column
        for column in columns
        if column not in left_out
    }


def _write_table(name: str, results: Sequence[SessionResult], path: Path) -> int:
    columns = header(results, name)
    pieces = (study_rows(each, name) for each in in_batches(results, name))
    batches = (rows.reindex(columns=columns) for rows in pieces if len(rows))
    first = next(batches, pd.DataFrame(columns=columns))
    write_csv(first, path)
    n_rows, header_bytes = len(first), 0
    piece = path.with_name(f"{path.stem}-piece{path.suffix}")
    try:
        for rows in batches:
            if not header_bytes:
                patiently(write_csv, first[:0], piece)
                header_bytes = piece.stat().st_size
            patiently(write_csv, rows, piece)
            with patiently(piece.open, "rb") as text, path.open("ab") as whole:
                text.seek(header_bytes)
                shutil.copyfileobj(text, whole)
            n_rows += len(rows)
    finally:
        patiently(piece.unlink, missing_ok=True)
    return n_rows


def in_batches(results: Sequence[SessionResult], name: str) -> Iterator[Sequence[SessionResult]]:
    """Group small sessions, since writing has a cost for each column as well as for each row."""
    start = n_rows = 0
    for stop, result in enumerate(results, start=1):
        n_rows += 0 if result.failure else result.tables.kept[name].size
        if n_rows >= _ROWS_AT_ONCE or stop == len(results):
            yield results[start:stop]
            start, n_rows = stop, 0


def _inputs(result: SessionResult) -> dict[str, Any]:
    session = result.session
    return {
        "participant": session.participant,
        "session": session.number,
        "task": session.task,
        "source": session.source,
        "status": session.status,
        "failure": result.failure,
        "warnings": [] if result.failure else result.tables.warnings(),
        "provenance": {key: fact for key, fact in session.provenance.items() if key != "plan"},
        "screen": result.tables.screen.model_dump(mode="json"),
        "parts": [part.tables for part in session.parts],
        "additions": session.additions.tables if session.additions else {},
        "corrections": digest_of([asdict(each) for each in session.corrections]),
        "tables": digest_of(result.tables.keys),
    }


def _intact_record(folder: Path, names: Sequence[str]) -> dict[str, Any] | None:
    """Return the last run's record, if its files are still as it wrote them."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        files = [f"{name}.csv" for name in names]
        is_intact = all(record["files"][file]["sha256"] == _sha256(folder / file) for file in files)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return record if is_intact and not mixture_note(folder / RECORD).exists() else None


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
