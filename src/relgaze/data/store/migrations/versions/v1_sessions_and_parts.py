"""Sessions, the parts of their recordings, ratings and corrections."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("participant", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("relgaze_version", sa.Text, nullable=False),
        sa.Column("provenance", sa.JSON, nullable=False),
        sa.Column("selection", sa.JSON),
        sa.Column("additions", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_sessions"),
    )
    op.create_table(
        "parts",
        sa.Column("session_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("contents", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("session_id", "position", name="pk_parts"),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name="fk_parts_session_id"),
    )
    op.create_table(
        "raters",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_raters"),
        sa.UniqueConstraint("name", name="uq_raters_name"),
        sa.UniqueConstraint("token", name="uq_raters_token"),
    )
    op.create_table(
        "form_screens",
        sa.Column("rater_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("titles", sa.JSON, nullable=False),
        sa.Column("n_choices", sa.Integer, nullable=False),
        sa.Column("picks", sa.JSON),
        sa.Column("answered_at", sa.Text),
        sa.PrimaryKeyConstraint("rater_id", "position", name="pk_form_screens"),
        sa.ForeignKeyConstraint(["rater_id"], ["raters.id"], name="fk_form_screens_rater_id"),
    )
    op.create_table(
        "rating_imports",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("liked_from", sa.Float, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_rating_imports"),
        sa.UniqueConstraint("name", name="uq_rating_imports_name"),
    )
    op.create_table(
        "imported_ratings",
        sa.Column("import_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("user", sa.Text, nullable=False),
        sa.Column("item", sa.Text, nullable=False),
        sa.Column("rating", sa.Float, nullable=False),
        sa.PrimaryKeyConstraint("import_id", "position", name="pk_imported_ratings"),
        sa.ForeignKeyConstraint(
            ["import_id"], ["rating_imports.id"], name="fk_imported_ratings_import_id"
        ),
    )
    op.create_table(
        "corrections",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("session_id", sa.Integer, nullable=False),
        sa.Column("trial", sa.Text, nullable=False),
        sa.Column("change", sa.JSON),
        sa.Column("undoes", sa.Integer),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_corrections"),
        sa.UniqueConstraint("undoes", name="uq_corrections_undoes"),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name="fk_corrections_session_id"),
        sa.ForeignKeyConstraint(["undoes"], ["corrections.id"], name="fk_corrections_undoes"),
    )
