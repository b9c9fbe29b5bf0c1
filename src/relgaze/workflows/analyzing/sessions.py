"""A session's tables: what they depend on, and reading them for one session or for many."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pandas as pd

from relgaze.analysis.frequency import frequency_library
from relgaze.data.arrays import Ints
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import PartFiles, Session
from relgaze.data.store.digests import digest_of
from relgaze.data.store.parquet import DamagedTableError
from relgaze.data.variables import of_one_type
from relgaze.workflows.analyzing.cache import KeptRows, KeptTable, code_version, take
from relgaze.workflows.analyzing.stages import STAGES, RecordingTables, as_analyzed
from relgaze.workflows.config import Config

JUDGED = "judged"
"""The table of what exclusion rules judge. It is kept as a stage's is, but never shown."""

_JUDGED_READS = ("calibrations", "blocks")
_JUDGED_FOLLOWS = ("trials", "quality", "fixations", "sentences")


@dataclass(frozen=True)
class SessionTables:
    """One session's tables. Any worker that sees the files can make those that are not kept.

    Attributes:
        screen: the geometry in force.
        keys: for each stage and JUDGED, a digest of everything that its table depends on.
        kept: where the rows are, for those that have been made.
    """

    session: Session
    files: PartFiles
    config: Config
    screen: Screen
    keys: Mapping[str, str]
    kept: Mapping[str, KeptRows] = field(default_factory=dict)

    @classmethod
    def of(cls, session: Session, files: PartFiles, config: Config) -> "SessionTables":
        """Describe the tables of `session` under these settings. Nothing is read."""
        parts = session.stored_parts
        screen = session.screen.outranking(config.screen)
        settings = config.model_dump(mode="json", include={"fixations", "lines", "measures"})
        settings["language"] = config.language, frequency_library(config.language)
        settings["correct_column"] = config.exclusions.correct_column

        def state_of(read: str) -> object:
            if read == "screen":
                return screen.model_dump(mode="json")
            return [part.tables[read] for part in parts if read in part.tables], session.selection

        corrections = session.corrections_in_force
        keys: dict[str, str] = {}
        for name in (*STAGES, JUDGED):
            if stage := STAGES.get(name):
                own = [settings[section] for section in stage.settings]
                own += [asdict(each) for each in stage.own(corrections)]
            else:
                own = [config.exclusions.correct_column, session.source]
            keys[name] = digest_of(
                code_version(),
                name,
                [part.format for part in session.parts[:1]],
                [state_of(read) for read in reads(name, session)],
                [keys[earlier] for earlier in follows(name)],
                own,
            )
        return cls(session, files, config, screen, keys)

    def finding(self, kept: Mapping[str, KeptRows]) -> "SessionTables":
        """Return these tables with those of the `kept` rows, by key, that are theirs."""
        return replace(
            self, kept={name: kept[key] for name, key in self.keys.items() if key in kept}
        )

    def missing(self) -> tuple[str, ...]:
        """Name the tables that are not kept."""
        return tuple(name for name in self.keys if name not in self.kept)

    def recording(self, tables: Collection[str]) -> Recording:
        """Return those tables of its recording, as it is analysed."""
        return as_analyzed(self.session.read(self.files, tables), self.config)

    def read(self, stage: str) -> pd.DataFrame:
        """Return one stage's table. If it is not kept, it is made in memory."""
        return rows_of([self], stage)[0]

    def warnings(self) -> list[str]:
        """Return what the stages warned of when they were made."""
        return list(dict.fromkeys(text for rows in self.kept.values() for text in rows.warnings))

    def made_anew(self, stage: str) -> pd.DataFrame:
        """Make one stage's table from the recording, and keep nothing."""
        corrections = self.session.corrections_in_force
        return RecordingTables(self.session.read(self.files), self.config, corrections)[stage]


def reads(name: str, session: Session) -> tuple[str, ...]:
    """Name what of the session's recording one of its tables is made from."""
    if name == JUDGED:
        return _JUDGED_READS
    stage = STAGES[name]
    return stage.reads + (() if session.source == "imported" else stage.reads_if_recorded)


def follows(name: str) -> tuple[str, ...]:
    """Name the stages that a table is made from."""
    return _JUDGED_FOLLOWS if name == JUDGED else STAGES[name].follows


def rows_of(sessions: Sequence[SessionTables], stage: str) -> tuple[pd.DataFrame, Ints]:
    """Return the sessions' rows of a stage end to end, and for each the position of its session."""
    return in_order(pieces_of(sessions, stage))


def pieces_of(sessions: Sequence[SessionTables], stage: str) -> list[tuple[pd.DataFrame, Ints]]:
    """Do as `rows_of`, but leave apart what is kept apart, since joining unlike tables is slow."""
    sharing: dict[KeptTable | None, list[int]] = defaultdict(list)
    for at, each in enumerate(sessions):
        sharing[each.kept[stage].table if stage in each.kept else None].append(at)
    pieces = []
    for kept, owners in sharing.items():
        try:
            if kept is not None:
                spans = [sessions[at].kept[stage] for at in owners]
                # One who reads session by session comes back for the others in the file.
                again_soon = len(sessions) == 1 and spans[0].start > 0
                rows = take(kept.read(again_soon=again_soon), spans)
                pieces.append((rows, np.repeat(owners, [each.size for each in spans])))
                continue
        except DamagedTableError:
            # A later analysis has cleared the file away.
            if stage == JUDGED:
                raise
        made = ((sessions[at].made_anew(stage), at) for at in owners)
        pieces += [(rows, np.full(len(rows), at)) for rows, at in made]
    return pieces


def in_order(pieces: Sequence[tuple[pd.DataFrame, Ints]]) -> tuple[pd.DataFrame, Ints]:
    """Join tables, each with its rows' owners, and sort the rows by those."""
    filled = [piece for piece in pieces if len(piece[0])]
    if len(filled) < 2:
        return (filled or pieces or [(pd.DataFrame(), np.zeros(0, np.int64))])[0]
    tables, owners = [table for table, _ in filled], np.concatenate([own for _, own in filled])
    if all(table.dtypes.equals(tables[0].dtypes) for table in tables):
        whole = pd.concat(tables, ignore_index=True)
    else:
        names = dict.fromkeys(name for table in tables for name in table)
        whole = joined(tables).reindex(columns=list(names))
    order = np.argsort(owners, kind="stable")
    return whole.take(order).reset_index(drop=True), owners[order]


def joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join several sessions' rows, without the columns that are empty in all."""
    # An empty column would have a say in the joined one's type.
    filled = [table.dropna(axis=1, how="all") for table in tables if len(table)]
    return pd.concat(of_one_type(filled), ignore_index=True) if filled else pd.DataFrame()
