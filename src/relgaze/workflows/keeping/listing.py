"""A study's sessions as a table, without analysing them."""

from pathlib import Path

import pandas as pd

from relgaze.data.store import Store
from relgaze.workflows.config import load_config

_COLUMNS = [
    *("id", "participant", "session", "task", "source", "status", "trials", "corrections"),
    *("created_at", "file", "excluded_by_hand"),
]


def list_sessions(study: Path) -> pd.DataFrame:
    """Return a row for each session, by participant and number. See docs/guides/keeping.md."""
    sessions, by_hand = Store(study).sessions(), load_config(study).exclusions.by_hand
    rows = [
        (
            *(each.id, each.participant, each.number, each.task, each.source, each.status),
            *(len(each.trials), len(each.corrections_in_force), each.created_at),
            *(each.provenance.get("file", ""), by_hand.get(each.participant, "")),
        )
        for each in sessions
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)
