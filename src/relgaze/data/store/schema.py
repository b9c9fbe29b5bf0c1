"""The database's tables. A change here needs a migration, and a new format version."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, MetaData, Table, Text

# SQLite can only alter a constraint that has a name.
metadata = MetaData(
    naming_convention={"pk": "pk_%(table_name)s", "fk": "fk_%(table_name)s_%(column_0_name)s"}
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("participant", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("task", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("relgaze_version", Text, nullable=False),
    Column("provenance", JSON, nullable=False),
    Column("selection", JSON(none_as_null=True)),
    Column("additions", JSON(none_as_null=True)),
)

parts = Table(
    "parts",
    metadata,
    Column("session_id", Integer, ForeignKey("sessions.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("created_at", Text, nullable=False),
    Column("contents", JSON, nullable=False),
)
