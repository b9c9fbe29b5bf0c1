"""Importing files and folders, one file at a time, so that a bad one does not stop the rest."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from relgaze.data.drafts import remove_dead_drafts
from relgaze.data.files import DATABASE, text_name
from relgaze.data.pseudonyms import warn_of_alike_names
from relgaze.data.readers import bids, read_recordings
from relgaze.data.readers.refusal import NoRecordingError
from relgaze.data.screen import Screen
from relgaze.data.store import Session, Store
from relgaze.errors import InputError, InputWarning, unexpected, warn
from relgaze.jobs import OnProgress
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.importing.additions import Given, checked_name
from relgaze.workflows.importing.bids import store_run
from relgaze.workflows.importing.identity import bare_name, file_sha256
from relgaze.workflows.importing.one_file import Stated, Stored, store_file

# What relgaze itself writes in a study. Some of it would pass for recordings.
_OUTPUTS = ("results", "report")
_STORED = ("screens", "journals", "trackers")


@dataclass(frozen=True)
class FileOutcome:
    """What became of one file.

    Attributes:
        status: "skipped" is for a file in a folder that is no recording.
        sessions: those that now hold its recordings.
        changes: what was "updated".
        reason: why it "failed" or was "skipped".
    """

    path: Path
    status: Literal["imported", "updated", "unchanged", "skipped", "failed"]
    sessions: list[Session] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    reason: str | None = None


def import_files(
    paths: Sequence[str | Path],
    study: str | Path,
    *,
    words: Sequence[str | Path] = (),
    trials: str | Path | None = None,
    participant: str | None = None,
    task: str | None = None,
    screen: Screen | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> list[FileOutcome]:
    """Add the recordings in these files and folders to a study, which is made if need be.

    Args:
        words, trials: the files of the word boxes, and of the trials' participants and items.
        participant, task: whose recordings these are, and what they did.
        screen: what the files do not say of its geometry.
        on_progress: is told the files done, and their number.

    Example:
        >>> [each.status for each in import_files(["p01.asc"], "reading")]
        ['imported']

    Raises:
        InputError: the fault lies in the study or the options. A file's own is in its outcome.
    """
    study, named_paths, words = Path(study), _as_paths(paths), _as_paths(words)
    participant, task = checked_name("--participant", participant), checked_name("--task", task)
    if study.exists() and not study.is_dir():
        raise InputError(f"--study {study} is a file. Name a folder, which need not exist yet.")
    for path in named_paths:
        _refuse_study(path, study)
    # A new study is made only once there is something to put in it.
    store = Store(study) if (study / DATABASE).exists() else None
    config = load_config(study) if study.exists() else Config()
    with config.decoding():
        given = Given.read(words, trials, participant, screen or Screen())
    provenance = {
        "readers": config.readers.model_dump(mode="json"),
        **({"words_files": [_described(path) for path in words]} if words else {}),
        **({"trials_file": _described(trials)} if trials else {}),
    }

    def import_file(path: Path) -> FileOutcome:
        nonlocal store
        known_screen = given.screen.completed_by(config.screen)
        if bids.is_physio(path):
            run = bids.read_run(path, config.readers.trials, known_screen)
            store = store or Store(study, create=True)
            with naming(path):
                return _outcome(path, store_run(store, run, given, task, provenance))
        recordings = read_recordings(path, config.readers, known_screen)
        store = store or Store(study, create=True)
        with naming(path):
            stored = store_file(store, path, recordings, given, task, provenance, Stated())
            return _outcome(path, stored)

    files = [(file, path) for path in named_paths for file in files_in(path, study)]
    outcomes = []
    for done, (file, named) in enumerate(files):
        on_progress(done, len(files))
        if file != named and (twin := converted_twin(file)):
            outcomes.append(FileOutcome(file, "skipped", reason=f"{twin} is its conversion."))
            continue
        try:
            with config.decoding():
                outcomes.append(import_file(file))
        except InputError as error:
            is_other = file != named and isinstance(error, NoRecordingError)
            outcomes.append(
                FileOutcome(file, "skipped" if is_other else "failed", reason=str(error))
            )
        except Exception as error:
            outcomes.append(FileOutcome(file, "failed", reason=f"{file}: {unexpected(error)}"))
    outcomes += _empty_folders(named_paths, files, outcomes)
    if any(outcome.sessions for outcome in outcomes):
        given.warn_of_unused_rows()
    if store:
        warn_of_alike_names(
            (
                x.participant
                for each in outcomes
                if each.status != "unchanged"
                for x in each.sessions
            ),
            (each.participant for each in store.sessions()),
        )
        for folder in store.files.folder.iterdir():
            remove_dead_drafts(folder)
    return outcomes


def _as_paths(given: Sequence[str | Path] | Path) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else list(map(Path, given))


def _described(path: str | Path) -> dict[str, str]:
    return {"file": text_name(Path(path)), "sha256": file_sha256(Path(path))}


def files_in(path: Path, study: Path) -> list[Path]:
    """A folder's files at any depth, without hidden ones and any study's own. Of BIDS, runs."""
    if not path.is_dir():
        return [path]
    ours = {(study / folder).resolve() for folder in _OUTPUTS}

    def walk(folder: Path) -> Iterator[Path]:
        if bids.is_bids_folder(folder):
            yield from bids.runs_in(folder)
            return
        for entry in sorted(folder.iterdir()):
            if entry.name.startswith((".", DATABASE.name)) or entry.suffix == ".parquet":
                continue
            if not entry.is_dir():
                yield entry
            elif not (entry.is_symlink() or entry.resolve() in ours or _is_written_by_us(entry)):
                if _is_study(entry) and entry.resolve() != study.resolve():
                    warn(f"{entry} is a study, whose sessions were left out. {_merging(entry)}")
                yield from walk(entry)

    return list(walk(path))


def _refuse_study(path: Path, own: Path) -> None:
    """Refuse another study, and any study's results. Recordings that are kept in one are fine."""
    place = path.resolve()
    for folder in (place, *place.parents):
        if folder.name in _OUTPUTS and _is_study(folder.parent):
            raise InputError(
                f"{path} is among what relgaze made of the study {folder.parent}, and is no "
                f"recording. {_merging(folder.parent)}"
            )
    if _is_written_by_us(place):
        raise InputError(f"{path} is part of a study, and holds no new recordings. {_merging()}")
    study = place.parent if place.name == DATABASE.parent.name else place
    study = place.parent.parent if place.name == DATABASE.name else study
    if _is_study(study) and study != own.resolve():
        raise InputError(
            f"{path} is {'a study' if study == place else 'the store of a study'}, and not a "
            f"folder of recordings. {_merging(path if study == place else study)} To import "
            "files that are kept in it, name those."
        )


def _is_study(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def _is_written_by_us(folder: Path) -> bool:
    """Results are known by their files too, since they are often sent without their study."""
    return (
        (folder.name in _OUTPUTS and _is_study(folder.parent))
        or (folder.name in _STORED and (folder.parent / DATABASE.name).is_file())
        or all((folder / name).is_file() for name in ("analysis.json", "rejected_fixations.csv"))
    )


def _merging(study: Path | str = "OTHER") -> str:
    return f"To bring in a study's sessions, use 'relgaze study merge {study}'."


def converted_twin(path: Path) -> Path | None:
    """The ASC file beside an EDF file. They hold one recording, in numbers that differ slightly."""
    if path.suffix.lower() != ".edf":
        return None
    twins = (path.with_name(bare_name(path) + end) for end in (".asc", ".ASC", ".asc.gz"))
    return next((twin for twin in twins if twin.is_file()), None)


def _empty_folders(
    paths: Sequence[Path], files: Sequence[tuple[Path, Path]], outcomes: Sequence[FileOutcome]
) -> list[FileOutcome]:
    fruitful = {
        named
        for (_, named), outcome in zip(files, outcomes, strict=True)
        if outcome.status != "skipped"
    }
    remedy = "To see why a file in it is none, give that file to 'relgaze inspect'."
    return [
        FileOutcome(path, "failed", reason=f"The folder {path} holds no recording. {remedy}")
        for path in paths
        if path not in fruitful
    ]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before each warning and error."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for warning in caught:
        warnings.warn(f"{path}: {warning.message}", warning.category, stacklevel=3)


def _outcome(path: Path, stored: Sequence[Stored]) -> FileOutcome:
    sessions = [session for recording in stored for session in recording.sessions]
    changes = list(dict.fromkeys(name for recording in stored for name in recording.changes or ()))
    if any(recording.changes is None for recording in stored):
        return FileOutcome(path, "imported", sessions, changes)
    return FileOutcome(path, "updated" if changes else "unchanged", sessions, changes)
