"""Deleting the files that may hold someone's data, and that no session needs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from relgaze.data.drafts import remove_dead_drafts
from relgaze.data.files import delete, holding_lock, make_folder
from relgaze.data.held_files import patiently
from relgaze.data.store import Store
from relgaze.data.store.journal.claims import no_recording
from relgaze.data.store.parquet import DamagedTableError
from relgaze.workflows.analyzing.results import EXPLORATION, OF_STUDY, RECORD, RESULTS

SET_ASIDE = "damaged"
"""In data/: where a repair leaves the files that it replaces."""

_CACHE, _LOCK = Path("results", ".cache"), "lock"


@contextmanager
def alone_in(store: Store) -> Iterator[None]:
    """Wait for any analysis, and let neither one nor a recording begin during the block."""
    make_folder(store.study / _CACHE)
    with ExitStack() as locks:
        locks.enter_context(holding_lock(store.study.absolute() / _CACHE / _LOCK))
        locks.enter_context(no_recording(store))
        yield


def delete_results(study: Path) -> None:
    """Delete what relgaze can make again. The user's own files beside it stay."""
    results, report = study / "results", study / "report"
    tables = (*RESULTS, *OF_STUDY, "corrections", "predictions")
    for path in (
        results / RECORD,
        results / EXPLORATION,
        *(results / f"{name}.csv" for name in tables),
        *(path for path in results.glob("states*") if path.is_dir()),
        *(path for path in (study / _CACHE).glob("*") if path.name != _LOCK),
        report / "index.html",
    ):
        delete(path, is_folder=path.is_dir() and not path.is_symlink())
    for folder in (study, results):
        remove_dead_drafts(folder)
    if report.is_dir():
        _delete_figures(report / "index.html")


def _delete_figures(page: Path) -> None:
    """Delete a report's figures, and its folders if that leaves them empty."""
    # It is slow to import, and merely verifying a study does not need it.
    from relgaze.report.page import remove_old_figures

    remove_old_figures(page, current=())
    for folder in (page.with_name("figures"), page.parent):
        remove_dead_drafts(folder)
        with suppress(OSError):
            patiently(folder.rmdir)


def sweep(store: Store) -> None:
    """Leave in data/ only what the database's sessions have, and nothing deleted in itself."""
    data, manifests = store.files.folder, store.database.manifests
    # While the store is locked, no import can take up a table that is about to go.
    with store.writing() as writer:
        sessions = writer.every_session()
        used = store.files.paths(part for each in sessions for part in each.stored_parts)
        for path in store.files.on_disk() - used:
            delete(path)
        manifests.catch_up(writer.connection)
    for session_id in manifests.listed().removed:
        for folder in (data / "trackers" / str(session_id), *data.glob(f"journals/{session_id}-*")):
            delete(folder, is_folder=True)
    _delete_unseen_screens(store)
    delete(data / SET_ASIDE, is_folder=True)
    for folder in (data, *filter(Path.is_dir, data.iterdir())):
        remove_dead_drafts(folder)
    store.database.erase_deleted()


def _delete_unseen_screens(store: Store) -> None:
    if not (screens := {path.stem: path for path in store.files.folder.glob("screens/*.png")}):
        return
    for session in store.sessions(superseded=True):
        try:
            seen = session.read(store.files, ["trials"]).trials.get("screen", ())
        except DamagedTableError:
            return  # Any screen may be this session's.
        for digest in seen:
            screens.pop(digest, None)
    for path in screens.values():
        delete(path)
