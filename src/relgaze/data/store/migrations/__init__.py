"""Alembic's migrations. Revision N brings a store to format version N."""
