"""Studies as each store format wrote them, and a summary of all that one holds."""

import json
from pathlib import Path
from zipfile import ZipFile

from relgaze.data.store import Store
from relgaze.data.store.parts import TABLES
from relgaze.data.store.screens import read_screen

STUDIES = Path(__file__).parent / "fixtures" / "studies"


def unpacked(version, folder):
    with ZipFile(STUDIES / f"format-{version}.zip") as archive:
        archive.extractall(folder)
    return folder


def stored(study):
    """Read everything in the store, and sum it up as JSON would."""
    store = Store(study)
    summary = {
        "sessions": [_session(store, each) for each in store.sessions()],
        "ratings": store.rating_imports.ratings()[["user", "item", "rating"]].to_numpy().tolist(),
        "raters": {
            rater.name: [[screen.titles, screen.picks] for screen in store.form.screens(rater)]
            for rater in store.form.raters()
        },
    }
    return json.loads(json.dumps(summary))


def _session(store, session):
    recording = session.read(store.files)
    screens = recording.trials.get("screen", ())
    return {
        "is": [session.participant, session.number, session.task, session.source, session.status],
        "trials": session.trials,
        "rows": {name: len(getattr(recording, name)) for name in TABLES},
        "sum_of_samples": round(float(recording.samples.select_dtypes("number").abs().sum().sum())),
        "text": " ".join(recording.words["text"]),
        "screens": [read_screen(store.files, digest).size for digest in screens],
        "corrections": [[each.trial, each.kind, each.who] for each in session.corrections],
    }
