"""From the SOURCE that a user names to the batch that models read."""

from relgaze.workflows.sources.loading import (
    PUBLIC_TABLE,
    Source,
    as_source,
    batch_digest,
    inputs_of,
    load_source,
    load_sources,
    locate_source,
    require_classes,
    source_of,
)

__all__ = [
    "PUBLIC_TABLE",
    "Source",
    "as_source",
    "batch_digest",
    "inputs_of",
    "load_source",
    "load_sources",
    "locate_source",
    "require_classes",
    "source_of",
]
