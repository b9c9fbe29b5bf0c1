"""Read a recording of any known format, which is told by the file's content."""

from relgaze.data.readers.formats import ReaderSettings, read_recordings

__all__ = ["ReaderSettings", "read_recordings"]
