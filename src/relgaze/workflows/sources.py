"""From the SOURCE that a user names to the sequences that models read."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from relgaze.data.features import POSITION_NAMES, VISIT_FEATURE_NAMES
from relgaze.data.pascal import fetch_pascal, read_pascal
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import class_counts

PUBLIC_TABLE = "pascal"


@dataclass(frozen=True, eq=False)
class Source:
    """Sequences and where they came from. `name` has no folders in it, so it may be published."""

    name: str
    path: Path
    sha256: str
    batch: SequenceBatch


def load_source(source: str | Path) -> Source:
    """Read a PASCAL table. The word `pascal` means the public one, unless it names a file."""
    path = Path(source)
    # A file's name need not be valid text, but JSON must be.
    name = os.fsencode(path.name).decode("utf-8", errors="replace")
    if source == PUBLIC_TABLE and not path.is_file():
        path = fetch_pascal()
    if path.is_dir():
        raise InputError(
            f"{path} is a folder. Name a PASCAL challenge table (.dat, .csv or .arff), "
            f"or write {PUBLIC_TABLE!r} for the public one."
        )
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Save the table to a file, and name that.")
    batch = SequenceBatch.from_table(read_pascal(path), VISIT_FEATURE_NAMES + POSITION_NAMES)
    return Source(name, path, hashlib.sha256(path.read_bytes()).hexdigest(), batch)


def require_classes(source: Source) -> None:
    """Refuse a source from which there is nothing to learn."""
    classes = list(class_counts(source.batch))
    if not classes:
        raise InputError(
            f"{source.path} has no labels, so nothing can be trained or evaluated on it. "
            "Give labelled data, or apply a trained model with 'relgaze predict'."
        )
    if len(classes) == 1:
        raise InputError(
            f"Every label in {source.path} is {classes[0]!r}. Give data with at least two classes."
        )
