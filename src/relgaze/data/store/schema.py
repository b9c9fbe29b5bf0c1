"""The database's tables. A change here needs a migration, and a new format version."""

from sqlalchemy import JSON, Column, Float, ForeignKey, Integer, MetaData, Table, Text

# SQLite can only alter a constraint that has a name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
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

raters = Table(
    "raters",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("token", Text, nullable=False, unique=True),
    Column("created_at", Text, nullable=False),
)

form_screens = Table(
    "form_screens",
    metadata,
    Column("rater_id", Integer, ForeignKey("raters.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("titles", JSON, nullable=False),
    Column("n_choices", Integer, nullable=False),
    Column("picks", JSON(none_as_null=True)),
    Column("answered_at", Text),
)

rating_imports = Table(
    "rating_imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("digest", Text, nullable=False),
    Column("liked_from", Float, nullable=False),
    Column("created_at", Text, nullable=False),
)

imported_ratings = Table(
    "imported_ratings",
    metadata,
    Column("import_id", Integer, ForeignKey("rating_imports.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("user", Text, nullable=False),
    Column("item", Text, nullable=False),
    Column("rating", Float, nullable=False),
)

# A row has a `change`, or else `undoes` an earlier row.
corrections = Table(
    "corrections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", Integer, ForeignKey("sessions.id"), nullable=False),
    Column("trial", Text, nullable=False),
    Column("change", JSON(none_as_null=True)),
    Column("undoes", Integer, ForeignKey("corrections.id"), unique=True),
    Column("who", Text, nullable=False),
    Column("why", Text, nullable=False),
    Column("created_at", Text, nullable=False),
)
