"""Find a data set's runs, and the files and metadata that each inherits."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relgaze.data.bids.names import DESCRIPTION, entities, run_name
from relgaze.data.bids.tsv import Cells, read_tsv
from relgaze.data.limits import MAX_SIDECAR_BYTES
from relgaze.data.readers.refusal import NoRecordingError
from relgaze.data.text import read_chunks
from relgaze.errors import InputError

_PHYSIO = re.compile(r"sub-.*_(physio|eyetrack)\.tsv(\.gz)?")


@dataclass(frozen=True)
class Described:
    """A table without a header, and all that its sidecars say."""

    path: Path
    sidecar: dict[str, Any]

    def read(self, signals: tuple[str, ...] = ()) -> Cells:
        headings = self.sidecar.get("Columns")
        if not (isinstance(headings, list) and all(isinstance(each, str) for each in headings)):
            raise self.error("has no list Columns. Add the names of the table's columns.")
        # JSON can spell half a character, which Arrow cannot take as a name.
        headings = [each.encode(errors="replace").decode() for each in headings]
        return read_tsv(self.path, headings, signals)

    def about(self, heading: str, key: str) -> str:
        """Return what the sidecar states of a column, such as its Units, or else ""."""
        entry = self.sidecar.get(heading)
        text = str(entry.get(key) or "") if isinstance(entry, dict) else ""
        return "" if text == "n/a" else text.strip()

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: its JSON sidecar {problem}")


def is_physio(path: Path) -> bool:
    return bool(_PHYSIO.fullmatch(path.name))


def is_bids_folder(folder: Path) -> bool:
    """Tell whether a folder is a BIDS data set, or one participant's folder in one."""
    if (folder / DESCRIPTION).is_file():
        return True
    above = _folders_above(folder / DESCRIPTION)
    return (
        len(above) > 1 and above[1].name.startswith("sub-") and (above[0] / DESCRIPTION).is_file()
    )


def runs_in(folder: Path) -> list[Path]:
    """Return one physio file for each run in a folder.

    Derivatives and source data would repeat the same gaze.
    """
    tops = folder.glob("sub-*") if (folder / DESCRIPTION).is_file() else [folder]
    files = [file for top in tops for file in top.rglob("sub-*") if is_physio(file)]
    runs: dict[tuple[Path, str], Path] = {}
    for file in sorted(files, key=_in_natural_order):
        runs.setdefault((file.parent, run_name(file)), file)
    return list(runs.values())


def eyes_of(physio: Path) -> list[Described]:
    """Return the eye-tracking files of the run that this file belongs to."""
    if "_eyetrack." in physio.name:
        raise InputError(
            f"{physio} follows a draft of BIDS eye tracking. Convert it to BIDS 1.11, whose files "
            "end in _physio.tsv.gz."
        )
    if not physio.is_file():
        raise InputError(f"{physio} does not exist. Check its name, or download its contents.")
    eyes = []
    for file in sorted(physio.parent.iterdir()):
        if is_physio(file) and run_name(file) == run_name(physio):
            sidecar = sidecar_of(file, "physio")
            if not sidecar:
                raise InputError(f"{file} has no sidecar. Put its _physio.json file beside it.")
            if sidecar.get("PhysioType") == "eyetrack" or "RecordedEye" in sidecar:
                eyes.append(Described(file, sidecar))
    if not eyes:
        raise NoRecordingError(f'{physio} is no eye tracking: its PhysioType is not "eyetrack".')
    return eyes


def physioevents_of(physio: Path) -> Described | None:
    path = physio.with_name(physio.name.replace("_physio.tsv", "_physioevents.tsv"))
    return Described(path, sidecar_of(path, "physioevents")) if path.is_file() else None


def events_of(physio: Path) -> Path | None:
    return next(reversed(list(_inherited(physio, "events.tsv"))), None)


def sidecar_of(path: Path, suffix: str) -> dict[str, Any]:
    """Return the metadata that applies to a file. The nearer and more specific sidecar wins."""
    merged: dict[str, Any] = {}
    for file in _inherited(path, f"{suffix}.json"):
        text = b"".join(read_chunks(file, max_bytes=MAX_SIDECAR_BYTES))
        try:
            entries = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {error}. Correct it.") from None
        if not isinstance(entries, dict):
            raise InputError(f"{file} is not a JSON object, in braces. Correct it.")
        merged |= entries
    return merged


def root_of(path: Path) -> Path:
    return _folders_above(path)[0]


def _folders_above(path: Path) -> list[Path]:
    """Return the folders from the data set's down to the file's: at most sub-*/ses-*/beh."""
    # Links are not followed, since DataLad keeps the contents elsewhere.
    folders = list(Path(os.path.abspath(path)).parents)[:4]  # noqa: PTH100
    for at, folder in enumerate(folders):
        if (folder / DESCRIPTION).is_file() or (at and folders[at - 1].name.startswith("sub-")):
            return folders[at::-1]
    return folders[:1]


def _inherited(path: Path, ending: str) -> Iterator[Path]:
    own = entities(path).items()
    for folder in _folders_above(path):
        named = (file for file in folder.glob(f"*{ending}") if file.name.split("_")[-1] == ending)
        fitting = (file for file in named if entities(file).items() <= own)
        yield from sorted(fitting, key=lambda file: (len(entities(file)), file.name))


def _in_natural_order(path: Path) -> str:
    """Return a sort key by which session 10 follows session 9."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path))
