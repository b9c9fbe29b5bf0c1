"""Notes of the models and exports that were made from a study, and of whose data each holds."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from relgaze.data.files import DATABASE, delete
from relgaze.data.store.database import now
from relgaze.data.store.digests import digest_of
from relgaze.data.store.manifests import read_json, write_json
from relgaze.errors import InputError


@dataclass(frozen=True)
class Copy:
    """Something outside the store that holds participants' data, and when it was written there."""

    kind: str
    path: str
    created_at: str


def note_copy(study: Path, kind: str, path: Path, participants: Iterable[str]) -> None:
    """Note that `path` now holds these participants' data. A read-only study keeps no note."""
    if not (study / DATABASE).exists():
        return
    path, root = path.resolve(), study.resolve()
    # A study can be moved, with what is in it.
    place = str(path.relative_to(root) if path.is_relative_to(root) else path)
    names = sorted(set(participants))
    note = {"kind": kind, "path": place, "created_at": now(), "participants": names}
    with suppress(InputError):
        write_json(_folder(study) / f"{digest_of(place)}.json", note)


def copies_of(study: Path, names: Collection[str]) -> list[Copy]:
    """Return the copies that hold any of these participants, the oldest first."""
    copies = [
        Copy(note["kind"], str(study / note["path"]), note["created_at"])
        for note in map(read_json, _folder(study).glob("*.json"))
        if set(note.get("participants", ())).intersection(names)
    ]
    return sorted(copies, key=lambda copy: (copy.created_at, copy.path))


def rename_in_copies(study: Path, old: str, new: str | None, reword: Callable[[str], str]) -> None:
    """Replace a participant in the notes, or with None take them out, and `reword` the paths."""
    for path in _folder(study).glob("*.json"):
        note = read_json(path)
        names = {new if name == old else name for name in note.get("participants", ())}
        if kept := sorted(filter(None, names)):
            write_json(path, note | {"path": reword(note["path"]), "participants": kept})
        else:
            delete(path)


def _folder(study: Path) -> Path:
    return (study / DATABASE).with_name("copies")
