"""Fixations, saccades and quality from a single file, without a study."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from relgaze.analysis.fixations import find_saccades
from relgaze.analysis.fixations.cleaning import nearly_all_rejected
from relgaze.analysis.fixations.detection import uses_own_events
from relgaze.data.readers import read_recordings
from relgaze.data.screen import Screen
from relgaze.errors import InputError, warn
from relgaze.workflows.analyzing.stages import RecordingTables
from relgaze.workflows.config import Config


@dataclass(frozen=True, eq=False)
class FileEvents:
    """What was found in a file. `saccades` and `quality` are empty unless they were asked for."""

    detector: str
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    quality: pd.DataFrame


def events_in_file(
    path: Path, given: Screen, config: Config, saccades: bool = False, quality: bool = False
) -> FileEvents:
    """Analyse each recording in a file.

    The `given` geometry wins over the file's own, which wins over that of `config`. Where the file
    holds several recordings, the tables gain `participant` and `recording`, and trials whose names
    recur get the recording's name before them.
    """
    with config.decoding():
        recordings = read_recordings(path, config.readers, given.completed_by(config.screen))
    settings = config.fixations
    results = []
    for stated in recordings:
        made = RecordingTables(replace(stated, screen=given.completed_by(stated.screen)), config)
        try:
            tables = [
                made["detected"],
                pd.DataFrame(),
                made["quality"] if quality else pd.DataFrame(),
            ]
            if saccades:
                tables[1] = find_saccades(stated, tables[0], made.recording.screen, settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if doubt := nearly_all_rejected(tables[0]):
            warn(f"{path}: {doubt}")
        results.append(tables)

    own = all(uses_own_events(recording, settings) for recording in recordings)
    detector = "tracker" if own else settings.detector
    if len(recordings) == 1:
        return FileEvents(detector, *results[0])

    names = [each.name or each.participant or "" for each in recordings]
    if "" in names or len(set(names)) < len(names):
        names = [str(number) for number in range(1, len(names) + 1)]
    trials = pd.concat([tables[0]["trial"].drop_duplicates() for tables in results])
    recurring = trials.duplicated().any()
    labelled = [
        [_labelled(table, name, recording.participant, recurring) for table in tables]
        for tables, name, recording in zip(results, names, recordings, strict=True)
    ]
    return FileEvents(
        detector, *(pd.concat(parts, ignore_index=True) for parts in zip(*labelled, strict=True))
    )


def _labelled(
    table: pd.DataFrame, name: str, participant: str | None, rename_trials: bool
) -> pd.DataFrame:
    if "trial" not in table:
        return table
    trials = f"{name}/" + table["trial"].astype(str) if rename_trials else table["trial"]
    return table.assign(trial=trials, participant=participant, recording=name)
