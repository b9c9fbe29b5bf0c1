"""Read one run: its eyes' files together, with what it inherits."""

from dataclasses import dataclass, replace
from pathlib import Path

from relgaze.data.bids.names import entities, run_name
from relgaze.data.bids.notes import KEY, Origin
from relgaze.data.readers.bids import own_export, standard
from relgaze.data.readers.bids.finding import eyes_of, root_of, sidecar_of
from relgaze.data.readers.bids.units import stated_screen
from relgaze.data.readers.plausibility import questioned
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen


@dataclass(frozen=True, eq=False)
class Run:
    """A recording, and what its data set says beside it.

    Attributes:
        physio: the first eye's file, whichever was asked for.
        origin: if relgaze exported it.
    """

    recording: Recording
    root: Path
    physio: Path
    task: str | None
    origin: Origin | None


def read_run(physio: Path, marks: TrialMessages, screen: Screen) -> Run:
    """Read the run that a physio file belongs to.

    `screen` stands in for what the data set omits.
    """
    eyes = eyes_of(physio)
    first, labels = eyes[0], entities(physio)
    sidecars = (sidecar_of(first.path, "events"), first.sidecar)
    found = (sidecar.get("StimulusPresentation") for sidecar in sidecars)
    presentation = next((each for each in found if isinstance(each, dict)), {})
    stated = stated_screen(first, presentation)
    origin = None
    if KEY in first.sidecar:
        notes = own_export.read_notes(first)
        recording, origin = own_export.restore(eyes, notes, stated), notes.origin
    else:
        corner = presentation.get("ScreenOrigin")
        # eye2bids states it as the standard's drafts did: "top-left".
        if corner is None and isinstance(named := first.sidecar.get("EnvironmentCoordinates"), str):
            corner = named.split("-") if "-" in named else [named, named]
        recording = standard.interpret(eyes, corner, stated.completed_by(screen), marks)
        recording = questioned(first.path, replace(recording, screen=stated), screen)
    participant = origin.participant if origin else labels.get("sub")
    recording = replace(recording, participant=participant, name=run_name(physio))
    task = origin.task if origin else labels.get("task")
    return Run(recording, root_of(physio), first.path, task, origin)
