"""A BIDS run becomes a session. One that relgaze exported is again what it was."""

from collections.abc import Mapping
from typing import Any

from relgaze.data.bids.names import screen_file
from relgaze.data.readers.bids import Run
from relgaze.data.store import Store
from relgaze.data.store.parts import trial_names
from relgaze.data.store.screens import read_png, screen_path, write_screen
from relgaze.errors import InputError, warn
from relgaze.workflows.importing.additions import Given
from relgaze.workflows.importing.one_file import Stated, Stored, store_file


def store_run(
    store: Store, run: Run, given: Given, task: str | None, provenance: Mapping[str, Any]
) -> list[Stored]:
    stated = Stated(task=run.task, position=run.recording.name)
    if origin := run.origin:
        stated = Stated(run.task, run.recording.name, origin.source, origin.session)
        provenance = {**provenance, **({"settings": origin.settings} if origin.settings else {})}
        _warn_of_original(store, run)
        if origin.source != "imported":
            _store_screens(store, run)
    return store_file(store, run.physio, [run.recording], given, task, provenance, stated)


def _warn_of_original(store: Store, run: Run) -> None:
    """A recorded session has no digest by which its export could be recognised."""
    assert run.origin
    exported = (run.origin.participant, run.origin.session, run.origin.task, run.origin.source)
    for session in store.sessions():
        is_alike = (session.participant, session.number, session.task, session.source) == exported
        is_recorded = "contents" not in session.provenance
        if is_alike and is_recorded and session.trials == trial_names(run.recording):
            warn(
                f"It seems to be the export of this study's {session.title}. Both are kept, so "
                "its trials now count twice."
            )


def _store_screens(store: Store, run: Run) -> None:
    trials = run.recording.trials
    lost = 0
    for digest in trials["screen"].dropna().unique() if "screen" in trials else ():
        try:
            if not screen_path(store.files, digest).is_file():
                image = read_png(run.root / "stimuli" / screen_file(digest))
                lost += write_screen(store.files, image) != digest
        except InputError:
            lost += 1
    if lost:
        warn(
            f"{lost:,} of its screens in stimuli/screens are missing or changed, and are left out."
        )
