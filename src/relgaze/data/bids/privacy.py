"""Take out of a recording what a shared data set must not tell."""

import re
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from relgaze.data.recording import Recording

# Not the date, a serial number, an address or a file's name, nor whatever a reader adds later.
_SHARED_FACTS = (
    *("model", "tracker", "camera", "mount", "firmware", "sdk", "rate_hz", "seed"),
    *("pupil_measure", "pupil_unit", "fixation filter", "display_area_cm"),
)
_FOLDER = re.compile(
    r"""(?<![\w.:/\\<])(?:file:/*)?(?:
        (?:[A-Za-z]:[\\/]+|\\\\(?=\w)|\.\.[\\/])(?:[^\\/:*?"<>|\t\n]+[\\/]+)*  # C:\, \\host, ../
        | (?:~/|/(?=[^/\s]+/[^/\s]))(?:[^/\s:][^/:\t\n]*/)*  # but not a phoneme: /ba/
    )""",
    re.VERBOSE,
)
_READ_BY_PARTICIPANTS = {("words", "text"), ("trials", "prompt")}


class Anonymiser:
    """Replaces each local folder with a number, so that two files of one name stay apart."""

    def __init__(self) -> None:
        self.folders: dict[str, str] = {}

    def recording(self, recording: Recording) -> Recording:
        """Return a recording without local folders, or the name its file gave the participant."""
        tables: dict[str, Any] = {
            each.name: self._table(each.name, table)
            for each in fields(recording)
            if isinstance(table := getattr(recording, each.name), pd.DataFrame)
        }
        facts = {key: fact for key, fact in recording.facts.items() if key in _SHARED_FACTS}
        return replace(recording, **tables, participant=None, name=None, facts=self.value(facts))

    def value(self, value: Any) -> Any:
        """Return a JSON value with the local folders taken out of its texts."""
        if isinstance(value, dict):
            return {key: self.value(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.value, value))
        return _FOLDER.sub(self._number, value) if isinstance(value, str) else value

    def _number(self, found: re.Match[str]) -> str:
        return self.folders.setdefault(found[0], f"folder{len(self.folders) + 1}/")

    def _table(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        columns = {
            heading: column if (name, heading) in _READ_BY_PARTICIPANTS else self._column(column)
            for heading, column in table.items()
            if heading != "participant"
        }
        return pd.DataFrame(columns, copy=False)

    def _column(self, column: pd.Series) -> pd.Series:
        if column.dtype.kind in "biuf":
            return column
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.rename_categories(self.value)
        changed = {old: new for old in column.dropna().unique() if (new := self.value(old)) != old}
        return column.replace(changed) if changed else column
