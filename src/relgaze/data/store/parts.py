"""Parts of recordings: tables that are written once, each in a file named by its contents.

Nothing here touches the database, so a worker on another machine needs only the files.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict

from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store.digests import table_digest
from relgaze.data.store.parquet import is_sound, read_outline, read_tables, write_table

TABLES = (
    *("samples", "fixations", "saccades", "blinks", "messages"),
    *("blocks", "trials", "words", "calibrations"),
)
_FILE_NAME = "?" * 32 + ".parquet"


class Part(BaseModel):
    """A stored `Recording`: a whole imported one, or some trials of one that is under way.

    Attributes:
        tables: the digest of each of its tables that has any columns.
        trials: the names of its trials, in the order shown.
        journal: the name of the journal that it was made from, if it was recorded here.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: str
    screen: Screen
    participant: str | None
    name: str | None
    facts: dict[str, str]
    tables: dict[str, str]
    trials: tuple[str, ...]
    journal: str | None = None

    @classmethod
    def of(cls, recording: Recording) -> "Part":
        """The part that `recording` would be stored as."""
        tables = {name: getattr(recording, name) for name in TABLES}
        return cls(
            format=recording.format,
            screen=recording.screen,
            participant=recording.participant,
            name=recording.name,
            facts=dict(recording.facts),
            tables={name: table_digest(table) for name, table in tables.items() if table.shape[1]},
            trials=trial_names(recording),
        )


def trial_names(recording: Recording) -> tuple[str, ...]:
    """Name the trials of a recording's trials table, and then any others that have gaze."""
    tables = (recording.trials, recording.samples, recording.fixations)
    names = (name for table in tables if "trial" in table for name in table["trial"].unique())
    return tuple(dict.fromkeys(name for name in names if isinstance(name, str)))


@dataclass(frozen=True)
class PartFiles:
    """The tables of a store, as `folder/TABLE/DIGEST.parquet`."""

    folder: Path

    def write(self, recording: Recording) -> Part:
        """Put a recording's tables on disk. They belong to no session until they are appended.

        A table that is there already is left alone, unless it is damaged.
        """
        return self.write_noting(recording, set())

    def write_noting(self, recording: Recording, created: set[Path]) -> Part:
        """Do as `write` does, and add the files that were not there before to `created`."""
        part = Part.of(recording)
        for name, digest in part.tables.items():
            if not (path := self.path(name, digest)).exists():
                created.add(path)
            if not is_sound(path):
                write_table(getattr(recording, name), path)
        return part

    def read(
        self,
        parts: Sequence[Part],
        trials: Collection[str] | None = None,
        tables: Collection[str] = TABLES,
    ) -> Recording:
        """The parts as one recording, of all its `trials` and `tables` unless some are named."""
        if not parts:
            return Recording("none")
        return Recording(
            format=parts[0].format,
            screen=reduce(Screen.completed_by, (part.screen for part in parts)),
            participant=parts[0].participant,
            name=parts[0].name,
            facts={key: fact for part in parts for key, fact in part.facts.items()},
            **{
                name: read_tables(paths, trials)
                for name in tables
                if (paths := [self.path(name, p.tables[name]) for p in parts if name in p.tables])
            },
        )

    def count_rows(self, table: str, digest: str) -> int:
        """Return a table's length quickly, or raise `InputError` if it is missing or cut short."""
        return read_outline(self.path(table, digest)).n_rows

    def paths(self, parts: Iterable[Part]) -> set[Path]:
        """Return the files of these parts."""
        return {self.path(*table) for part in parts for table in part.tables.items()}

    def on_disk(self, tables: Collection[str] = TABLES) -> set[Path]:
        """Return the files that there are, whether or not a session has them."""
        return {path for name in tables for path in (self.folder / name).glob(_FILE_NAME)}

    def path(self, table: str, digest: str) -> Path:
        """Return where a table is kept."""
        return self.folder / table / f"{digest}.parquet"


@dataclass(frozen=True)
class HeldRecording(PartFiles):
    """Stands for the files of a session that is stored nowhere, and whose one part is in memory."""

    recording: Recording

    def read(
        self,
        parts: Sequence[Part],
        trials: Collection[str] | None = None,
        tables: Collection[str] = TABLES,
    ) -> Recording:
        """Return the recording, with only those tables."""
        unwanted: dict[str, Any] = {name: pd.DataFrame() for name in TABLES if name not in tables}
        return replace(self.recording, **unwanted)

    def count_rows(self, table: str, digest: str) -> int:
        """Return a table's length."""
        return len(getattr(self.recording, table))
