"""The study store: sessions and ratings in SQLite, and tables in Parquet.

See docs/reference/study.md.
"""

from relgaze.data.store.database import FORMAT_VERSION
from relgaze.data.store.parts import Part, PartFiles
from relgaze.data.store.ratings import FormScreen, Rater
from relgaze.data.store.sessions import Session, SessionStatus
from relgaze.data.store.study import Store, Writer

__all__ = [
    "FORMAT_VERSION",
    "FormScreen",
    "Part",
    "PartFiles",
    "Rater",
    "Session",
    "SessionStatus",
    "Store",
    "Writer",
]
