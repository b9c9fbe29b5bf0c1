"""The files that describe a whole data set, and the folder that appears whole or not at all."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from relgaze import __version__
from relgaze.data.bids.columns import PARTICIPANTS, described
from relgaze.data.bids.names import DESCRIPTION
from relgaze.data.bids.notes import Origin
from relgaze.data.bids.runs import write_json
from relgaze.data.bids.tsv import write_tsv
from relgaze.data.drafts import EARLIER, NEW, discard, draft_beside
from relgaze.data.files import cannot_write, make_folder, sync_folder
from relgaze.data.held_files import patiently
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError

BIDS_VERSION = "1.11.0"
_SEAL = ".relgaze-export"
_README = """\
{name}

Eye movements in BIDS {bids}, written by relgaze {version}.
{pilots}
Participants: {participants}
Sessions by task: {tasks}
Sessions by source: {sources}

Files

sub-*/ses-*/beh/*_physio.tsv.gz
    One eye's samples, in pixels from the screen's top left. Take each sample's time from the
    column timestamp: pauses in recording are not filled with rows.
sub-*/ses-*/beh/*_physioevents.tsv.gz
    Messages, calibration results, and the fixations, saccades and blinks that the tracker
    itself reported, if it did.
sub-*/ses-*/beh/*_events.tsv
    A row for each trial. Practice, skipped and interrupted trials are included, and the column
    status tells them apart.
stimuli/screens/, stimuli/words/
    The screens that were read and each word's box, where the study has them.
code/config.yaml
    The settings with which the study finds fixations, lines and reading measures.

The JSON file beside a table describes its columns. In a cell within double quotes, a backslash
escapes tabs and line breaks. Text that a spreadsheet would run as a formula has an apostrophe
before it. Local folders in messages and trial variables are replaced by folder1/, folder2/, ...

To analyse the data with relgaze:

    relgaze import THIS_FOLDER --study my-study
    cp THIS_FOLDER/code/config.yaml my-study/
    relgaze analyze --study my-study
"""


def write_description(
    root: Path, name: str, origins: Sequence[Origin], subjects: Mapping[str, str]
) -> None:
    """Write dataset_description.json, the README and the participants."""
    sources = Counter(each.source for each in origins)
    pilots = {source: count for source, count in sources.items() if source in PILOT_SOURCES}
    if pilots == sources:
        name += f" ({' and '.join(pilots)} gaze)"
    generator = {"Name": "relgaze", "Version": __version__}
    write_json(
        root / DESCRIPTION,
        {
            "Name": name,
            "BIDSVersion": BIDS_VERSION,
            "DatasetType": "raw",
            "GeneratedBy": [generator],
        },
    )
    people = pd.DataFrame([each.model_dump() for each in origins]).groupby("participant")["source"]
    kinds = people.agg(lambda some: " ".join(sorted(set(some))))
    kinds = kinds.loc[sorted(kinds.index, key=subjects.__getitem__)]
    names = kinds.index.to_series()
    columns = {
        "participant_id": "sub-" + names.map(subjects),
        "original_id": names,
        "source": kinds,
    }
    write_tsv(root / "participants.tsv", columns)
    write_json(root / "participants.json", described(PARTICIPANTS, PARTICIPANTS))
    caution = f"\nThese sessions are NOT REAL GAZE: {_counts(pilots)}. See participants.tsv.\n"
    readme = _README.format(
        name=name,
        bids=BIDS_VERSION,
        version=__version__,
        pilots=caution if pilots else "",
        participants=len(kinds),
        tasks=_counts(Counter(each.task for each in origins)),
        sources=_counts(sources),
    )
    (root / "README").write_text(readme, encoding="utf-8", newline="\n")


@contextmanager
def new_dataset(out: Path) -> Iterator[Path]:
    """Yield an empty folder, which becomes `out` once the block has succeeded.

    `out` may be missing, empty, or an earlier export in which nothing has changed.
    """
    try:
        target = Path(os.path.realpath(out))
        _check_replaceable(out, target)
        make_folder(target.parent)
        work = draft_beside(target, is_folder=True)
        draft, earlier = work / NEW, work / EARLIER
        try:
            draft.mkdir(parents=True)
            earlier.mkdir()
            yield draft
            (draft / _SEAL).write_text(_digest(draft, sync=True), encoding="ascii")
            _check_replaceable(out, target)
            if target.exists():
                patiently(target.rename, earlier / target.name)
            patiently(draft.rename, target)
            sync_folder(target.parent)
        finally:
            discard(work)
    except OSError as error:
        raise cannot_write(out, error) from error


def _check_replaceable(out: Path, target: Path) -> None:
    if not target.exists():
        return
    if not target.is_dir():
        raise InputError(f"--out {out} is a file. Name a folder, which need not exist yet.")
    if Path.cwd().resolve().is_relative_to(target):
        raise InputError(f"--out {out} is, or holds, the current folder. Name a new folder.")
    seal = target / _SEAL
    if any(target.iterdir()) and not (
        seal.is_file() and seal.read_bytes() == _digest(target).encode()
    ):
        holds = "an export that has since been changed" if seal.is_file() else "other files"
        raise InputError(f"--out {out} holds {holds}, so it is left as it is. Name a new folder.")


def _digest(folder: Path, sync: bool = False) -> str:
    """Return a digest of every name and byte in a folder.

    With `sync`, the files are also forced onto the disk.
    """
    digest = hashlib.sha256()
    for path in sorted(set(folder.rglob("*")) - {folder / _SEAL}):
        digest.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0")
        if path.is_file():
            with patiently(path.open, "rb+" if sync else "rb") as file:
                while block := file.read(2**20):
                    digest.update(block)
                if sync:
                    os.fsync(file.fileno())
    return digest.hexdigest()


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())
