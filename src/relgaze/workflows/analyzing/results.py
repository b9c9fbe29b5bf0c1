"""The study's tables as CSV, written a session at a time, and the record of how they were made."""

import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze import __version__
from relgaze.data.csv_output import write_csv
from relgaze.data.files import mixture_note, replacing, replacing_together
from relgaze.data.recording import Recording
from relgaze.data.store import Session
from relgaze.data.store.digests import digest_of
from relgaze.data.store.parquet import read_shape
from relgaze.jobs import OnProgress
from relgaze.workflows.analyzing.cache import SessionTables, code_version
from relgaze.workflows.config import Config

RESULTS = (
    "fixations",
    "words",
    "sentences",
    "sharing",
    "screens",
    "trials",
    "visits",
    "quality",
    "rejected_fixations",
)
RECORD = "analysis.json"

_ROWS_AT_ONCE = 2000
_SESSIONS_AT_ONCE = 20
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
        """Its rows of one of the `RESULTS`. A failed session has only trials, which say so."""
        if self.failure:
            failed = self.session.trials if name == "trials" else ()
            table = pd.DataFrame({"trial": failed, "status": "failed"})
        else:
            table = self.tables.read(name)
        if table.empty:
            return pd.DataFrame()
        trial = table["trial"].astype(object)
        ids = {
            "participant": self.session.participant,
            "session": self.session.number,
            "item": trial.map(self._items),
            "trial": trial.map(lambda name: self.trial_names.get(name, name)),
        }
        if name == "trials":
            ids |= {"task": self.session.task, "source": self.session.source}
            exclusion = pd.Series(ids["trial"]).map(self.reasons).astype("string")
            ids |= {"excluded": exclusion.notna(), "exclusion": exclusion}
        own = _own_columns(name, list(table))
        return pd.DataFrame(ids | {own[column]: table[column] for column in own}, copy=False)

    @cached_property
    def _items(self) -> dict[str, str]:
        if self.failure:
            return {}
        trials = self.tables.read("trials")
        return dict(zip(trials["trial"], trials["item"], strict=True))


def distinct_trial_names(sessions: Sequence[Session]) -> Iterator[dict[str, str]]:
    """For each session, names for its trials that no other trial of its participant has.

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


def joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Several sessions' rows as one table, without the columns that are empty in all."""
    # An empty column would have a say in the joined one's type.
    filled = [table.dropna(axis=1, how="all") for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def write_results(
    folder: Path,
    results: Sequence[SessionResult],
    of_study: Mapping[str, pd.DataFrame],
    config: Config,
    on_progress: OnProgress,
) -> dict[str, Any]:
    """Bring the CSV files and their record up to date, and return the record.

    Args:
        of_study: further tables, by name, which follow from the results and the settings.
    """
    names = [*RESULTS, *of_study]
    made_from = {
        "relgaze_version": __version__,
        "code_version": code_version(),
        "settings": config.model_dump(
            mode="json", include={"screen", "fixations", "lines", "measures", "exclusions"}
        ),
        "sessions": [_inputs(result) for result in results],
    }
    record: dict[str, Any] = {"digest": digest_of(made_from), **made_from}
    if (earlier := _intact_record(folder, names)) and earlier.get("digest") == record["digest"]:
        return earlier
    record["files"] = {}
    with replacing_together(folder / RECORD):
        for done, name in enumerate(names):
            on_progress(done, len(names))
            with replacing(folder / f"{name}.csv") as draft:
                if name in of_study:
                    write_csv(of_study[name], draft)
                    rows = len(of_study[name])
                else:
                    rows = _write_table(name, results, draft)
                record["files"][f"{name}.csv"] = {"rows": rows, "sha256": _sha256(draft)}
        with replacing(folder / RECORD) as draft:
            draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    return record


def _own_columns(name: str, columns: Sequence[str]) -> dict[str, str]:
    """A stage's columns beside the ids, and their headings. A user's may be called as an id is."""
    left_out = ("participant", "item", "trial", *_LEFT_OUT.get(name, ()))
    reserved = _ADDED_TO_TRIALS if name == "trials" else ("session",)
    return {
        column: f"given_{column}" if column in reserved else column
        for column in columns
        if column not in left_out
    }


def _write_table(name: str, results: Sequence[SessionResult], path: Path) -> int:
    header = dict.fromkeys(_TRIAL_IDS if name == "trials" else _IDS)
    for result in results:
        if not result.failure:
            _, columns = read_shape(result.tables.paths[name])
            header |= dict.fromkeys(_own_columns(name, columns).values())
    batches = (
        rows.reindex(columns=list(header))
        for rows in _in_batches(result.read(name) for result in results)
    )
    first = next(batches, pd.DataFrame(columns=list(header)))
    write_csv(first, path)
    n_rows, header_bytes = len(first), 0
    piece = path.with_name(f"{path.stem}-piece{path.suffix}")
    try:
        for rows in batches:
            if not header_bytes:
                write_csv(first[:0], piece)
                header_bytes = piece.stat().st_size
            write_csv(rows, piece)
            with piece.open("rb") as text, path.open("ab") as whole:
                text.seek(header_bytes)
                shutil.copyfileobj(text, whole)
            n_rows += len(rows)
    finally:
        piece.unlink(missing_ok=True)
    return n_rows


def _in_batches(tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Small tables joined, since writing has a cost for each column as well as for each row."""
    batch: list[pd.DataFrame] = []
    for table in filter(len, tables):
        batch.append(table)
        if sum(map(len, batch)) >= _ROWS_AT_ONCE or len(batch) >= _SESSIONS_AT_ONCE:
            yield joined(batch)
            batch = []
    if batch:
        yield joined(batch)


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
        "tables": digest_of([path.name for path in result.tables.paths.values()]),
    }


def _intact_record(folder: Path, names: Sequence[str]) -> dict[str, Any] | None:
    """The last run's record, if its files are still as it wrote them."""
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
