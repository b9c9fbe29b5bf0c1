"""The names of a data set's files, and the labels in them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

DESCRIPTION = "dataset_description.json"
_LONGEST_LABEL = 32


def safe_labels(names: Iterable[str]) -> dict[str, str]:
    """Return a label of letters and digits for each name. A name that is one already keeps it.

    No two differ only in case, which Windows and macOS would take for one folder.
    """
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(set(names), key=lambda name: (_plain(name) != name, name)):
        label = plain = _plain(name)
        count = 1
        while label.lower() in taken:
            count += 1
            label = f"{plain}x{count}"
        labels[name] = label
        taken.add(label.lower())
    return labels


def entities(path: Path) -> dict[str, str]:
    """Split a BIDS name into its pairs: {"sub": "01", "task": "a"} for sub-01_task-a.tsv."""
    pairs = (piece.partition("-") for piece in path.name.split("_")[:-1])
    return {key: value for key, _, value in pairs}


def run_name(physio: Path) -> str:
    """Return what the files of one run begin with, whichever eye they hold."""
    return "_".join(
        f"{key}-{label}" for key, label in entities(physio).items() if key != "recording"
    )


def words_path(root: Path, run: str) -> Path:
    return root / "stimuli" / "words" / f"{run}_words.tsv"


def screen_file(digest: str) -> str:
    """Return the path of a screen's image, relative to the folder stimuli/."""
    return f"screens/{digest}.png"


def _plain(name: str) -> str:
    letters = re.sub("[^0-9A-Za-z]", "", unicodedata.normalize("NFKD", name))
    return letters[:_LONGEST_LABEL] or "x"
