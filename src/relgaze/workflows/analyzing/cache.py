"""Where the stages' tables are kept. A file holds one stage's rows of one session or of several.

A session's rows are listed under a key, which is a digest of everything that they were made from.
Rows that are out of date have another key, so they can never be taken for current ones.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

import relgaze.analysis
from relgaze import __version__
from relgaze._core import fixations, lines
from relgaze.data.held_files import patiently
from relgaze.data.store.digests import digest_of
from relgaze.data.store.parquet import (
    DamagedTableError,
    Outline,
    is_sound,
    read_outline,
    read_tables,
    write_table,
)

# Files are merged up to this size, so that a study that grew session by session has few too.
_ROWS_IN_A_FILE = 2**14
# For a table this small, reading costs more than remembering does.
_ROWS_OF_A_SMALL_FILE = 2**12


@dataclass(frozen=True, eq=False)
class KeptTable:
    """One stage's rows of some sessions: a file, or the table itself if there is no cache."""

    place: Path | pd.DataFrame

    def read(self, *, again_soon: bool = False) -> pd.DataFrame:
        """Return the table, which must not be changed. Remember it if small or `again_soon`."""
        if not isinstance(self.place, Path):
            return self.place
        if again_soon or self.outline.n_rows <= _ROWS_OF_A_SMALL_FILE:
            return _remembered(self.place)
        return read_tables([self.place])

    @property
    def columns(self) -> list[str]:
        return self.outline.columns if isinstance(self.place, Path) else list(self.place)

    @cached_property
    def outline(self) -> Outline:
        """What its file says of it."""
        assert isinstance(self.place, Path)
        return read_outline(self.place)


@dataclass(frozen=True)
class KeptRows:
    """One session's rows of a kept table, and what was warned of as they were made."""

    table: KeptTable
    start: int
    stop: int
    warnings: Sequence[str]

    @property
    def size(self) -> int:
        return self.stop - self.start


def keep(
    folder: Path | None,
    stage: str,
    table: pd.DataFrame,
    spans: Mapping[str, tuple[int, int, Sequence[str]]],
) -> dict[str, KeptRows]:
    """Save a table in `folder`, or else hold it. `spans` has each key's rows and warnings."""
    kept = KeptTable(table)
    if folder is not None:
        path = folder / f"{stage}-{digest_of(spans)}.parquet"
        write_table(table, path, {"sessions": spans})
        kept = KeptTable(path)
    return {key: KeptRows(kept, *span) for key, span in spans.items()}


def kept_in(folder: Path, stage: str = "*") -> dict[str, KeptRows]:
    """Return the rows that the folder's sound files hold, by their keys."""
    found: dict[str, KeptRows] = {}
    for path in filter(is_sound, sorted(folder.glob(f"{stage}-*.parquet"))):
        with suppress(DamagedTableError):
            table = KeptTable(path)
            spans = table.outline.notes.get("sessions", {})
            found |= {key: KeptRows(table, *span) for key, span in spans.items()}
    return found


def tidied(folder: Path, current: Mapping[str, KeptRows]) -> dict[str, KeptRows]:
    """Leave only the `current` rows in the folder, in few files, and return where they now are."""
    files: dict[KeptTable, dict[str, KeptRows]] = defaultdict(dict)
    for key, rows in current.items():
        files[rows.table][key] = rows
    now = dict(current)
    for stage, bundle in _bundles(files):
        own = {key: rows for each in bundle for key, rows in files[each].items()}
        if len(bundle) > 1 or bundle[0].outline.notes["sessions"].keys() != own.keys():
            pieces = [take(each.read(), files[each].values()) for each in bundle]
            stops = np.cumsum([rows.size for rows in own.values()]).tolist()
            spans = {
                key: (stop - rows.size, stop, rows.warnings)
                for (key, rows), stop in zip(own.items(), stops, strict=True)
            }
            table = pd.concat([x for x in pieces if len(x)] or pieces[:1], ignore_index=True)
            now |= keep(folder, stage, table, spans)
    with suppress(OSError):
        for path in set(folder.glob("*.parquet")) - {rows.table.place for rows in now.values()}:
            patiently(path.unlink, missing_ok=True)
    return now


def take(table: pd.DataFrame, spans: Collection[KeptRows]) -> pd.DataFrame:
    """Copy those rows of a kept table, end to end."""
    rows = np.concatenate([np.arange(each.start, each.stop) for each in spans])
    is_whole = np.array_equal(rows, np.arange(len(table)))
    return (table if is_whole else table.take(rows)).reset_index(drop=True)


def _bundles(tables: Collection[KeptTable]) -> Iterator[tuple[str, list[KeptTable]]]:
    """Divide files into those that can be one: of one stage and layout, and small together."""
    filling: dict[tuple[str, str], tuple[list[KeptTable], int]] = {}
    for table in tables:
        assert isinstance(table.place, Path)
        kind = table.place.name.partition("-")[0], table.outline.layout
        bundle, n_before = filling.get(kind, ([], 0))
        if bundle and n_before + table.outline.n_rows > _ROWS_IN_A_FILE:
            yield kind[0], bundle
            bundle, n_before = [], 0
        filling[kind] = [*bundle, table], n_before + table.outline.n_rows
    yield from ((stage, bundle) for (stage, _), (bundle, _) in filling.items())


@lru_cache(maxsize=16)
def _remembered(path: Path) -> pd.DataFrame:
    """A file's name stands for its contents, so this is never out of date."""
    return read_tables([path])


@cache
def code_version() -> str:
    """Name the release, and a hash of the analysis code, which can change between releases."""
    digest = hashlib.sha256()
    for package in (Path(relgaze.analysis.__file__).parent, Path(__file__).parent):
        for source in sorted(package.rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    for kernel in (fixations, lines):
        digest.update(Path(str(kernel.__file__)).read_bytes())
    return f"{__version__}+{digest.hexdigest()[:12]}"
