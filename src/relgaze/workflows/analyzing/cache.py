"""Each session's tables, kept in files that are named by everything they were made from.

A table that is out of date has another name, so it can never be taken for a current one.
"""

import hashlib
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import pandas as pd

import relgaze.analysis
from relgaze import __version__
from relgaze._core import fixations, lines
from relgaze.data.files import CannotWriteError
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import PartFiles, Session
from relgaze.data.store.digests import digest_of
from relgaze.data.store.parquet import is_sound, read_notes, read_tables, write_table
from relgaze.errors import InputError, InputWarning, unexpected
from relgaze.workflows.analyzing.stages import STAGES, Stage, as_analyzed
from relgaze.workflows.config import Config


@dataclass(frozen=True)
class SessionTables:
    """Where one session's tables are, or will be. Any worker that sees the files can make them.

    Attributes:
        screen: the session's, completed from the settings.
        paths: a file for each stage.
    """

    session: Session
    files: PartFiles
    config: Config
    screen: Screen
    paths: dict[str, Path]

    @classmethod
    def of(
        cls, session: Session, files: PartFiles, config: Config, folder: Path
    ) -> "SessionTables":
        """The tables of `session` under these settings, in `folder`."""
        parts = [*session.parts, *filter(None, [session.additions])]
        screen = as_analyzed(session.read(files, tables=()), config).screen

        def state_of(read: str) -> object:
            if read == "screen":
                return screen.model_dump(mode="json")
            return [part.tables[read] for part in parts if read in part.tables], session.selection

        corrections = session.corrections_in_force
        keys: dict[str, str] = {}
        for name, stage in STAGES.items():
            keys[name] = digest_of(
                code_version(),
                name,
                [state_of(read) for read in _reads(stage, session)],
                [getattr(config, section).model_dump(mode="json") for section in stage.settings],
                [keys[earlier] for earlier in stage.follows],
                [asdict(each) for each in stage.own(corrections)],
            )
        paths = {name: folder / f"{name}-{key}.parquet" for name, key in keys.items()}
        return cls(session, files, config, screen, paths)

    def recording(self, tables: Collection[str]) -> Recording:
        """Return those tables of its recording, as it is analysed."""
        return as_analyzed(self.session.read(self.files, tables), self.config)

    def missing(self) -> list[str]:
        """The stages whose tables are absent or damaged."""
        return [name for name, path in self.paths.items() if not is_sound(path)]

    def read(self, stage: str) -> pd.DataFrame:
        """One stage's table."""
        return read_tables([self.paths[stage]])

    def warnings(self) -> list[str]:
        """What the stages warned of when they were made."""
        notes = (read_notes(path)["warnings"] for path in self.paths.values())
        return list(dict.fromkeys(message for messages in notes for message in messages))

    def make(self, stages: list[str]) -> str | None:
        """Make and save those stages' tables, one by one. Returns why that failed, if it did."""
        try:
            self._make(stages)
        except CannotWriteError:
            # Or a full disk would put results that lack this session in place of whole ones.
            raise
        except InputError as error:
            return str(error)
        except Exception as error:
            return unexpected(error)
        return None

    def _make(self, stages: list[str]) -> None:
        if not self.files.folder.is_dir():
            raise InputError(
                f"A worker cannot see {self.files.folder}. Keep the study on a disk that every "
                "worker has under that path."
            )
        needed = {read for name in stages for read in _reads(STAGES[name], self.session)} - {
            "screen"
        }
        recording = as_analyzed(self.session.read(self.files, needed), self.config)
        corrections = self.session.corrections_in_force
        tables: dict[str, pd.DataFrame] = {}
        for name in stages:
            stage = STAGES[name]
            tables |= {each: self.read(each) for each in stage.follows if each not in tables}
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", InputWarning)
                tables[name] = stage.run(recording, self.config, tables, corrections)
            notes = {"warnings": [str(warning.message) for warning in caught]}
            write_table(tables[name], self.paths[name], notes)


def _reads(stage: Stage, session: Session) -> tuple[str, ...]:
    return stage.reads + (() if session.source == "imported" else stage.reads_if_recorded)


def remove_all_but(folder: Path, current: set[Path]) -> None:
    """Delete the tables that are out of date."""
    for path in folder.glob("*.parquet"):
        if path not in current:
            with suppress(OSError):
                path.unlink()


@cache
def code_version() -> str:
    """The release, and a hash of the analysis code, which can change between releases."""
    digest = hashlib.sha256()
    for package in (Path(relgaze.analysis.__file__).parent, Path(__file__).parent):
        for source in sorted(package.rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    for kernel in (fixations, lines):
        digest.update(Path(str(kernel.__file__)).read_bytes())
    return f"{__version__}+{digest.hexdigest()[:12]}"
