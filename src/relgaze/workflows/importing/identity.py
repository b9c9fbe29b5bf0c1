"""Recognising a file or a recording that has been imported before."""

import gzip
import hashlib
from contextlib import suppress
from pathlib import Path

from relgaze.data.files import text_name
from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.store import Part
from relgaze.data.store.digests import digest_of, table_digest

_OPENING_ROWS = 200
_SEARCHED_ROWS = 50_000


def bare_name(path: Path) -> str:
    """Its name without the extension, nor ".gz"."""
    name = Path(text_name(path))
    return (Path(name.stem) if name.suffix.lower() == ".gz" else name).stem.strip() or str(name)


def file_sha256(path: Path) -> str:
    """The hash of a file's bytes, unpacked if it is gzipped."""
    digest = hashlib.sha256()
    with path.open("rb") as file, suppress(EOFError):  # the reader has warned that it is cut off
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        while block := source.read1(2**20):
            digest.update(block)
    return digest.hexdigest()


def contents_digest(part: Part) -> str:
    """The same for a recording however it was saved. Its words may lie in other files."""
    tables = {name: digest for name, digest in part.tables.items() if name != "words"}
    return digest_of(tables, part.participant, part.name)


def opening_digest(recording: Recording) -> str:
    """The same for a recording and for a copy of it that was cut short or edited."""
    gaze = recording.samples if len(recording.samples) else recording.fixations
    columns = [f"{prefix}{axis}" for prefix in eye_prefixes(gaze).values() for axis in "xy"]
    opening = gaze.iloc[:_SEARCHED_ROWS][columns].dropna(how="all").iloc[:_OPENING_ROWS]
    return table_digest(opening) if len(opening) else ""
