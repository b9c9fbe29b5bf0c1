"""EyeLink Data Viewer's sample report."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from relgaze.data.readers import assembly, checks, plain
from relgaze.data.readers.dataviewer_trials import (
    TRIAL_COLUMNS,
    column,
    read_report,
    report_layout,
    shows_trials,
    trial_names,
)
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import Recording
from relgaze.data.text import Column, Table, read_head
from relgaze.data.variables import of_whole_trials
from relgaze.errors import InputError, warn

_EYES = {"left_": "LEFT", "right_": "RIGHT", "": "AVERAGE"}
_SIGNALS = {"x": "GAZE_X", "y": "GAZE_Y", "pupil": "PUPIL_SIZE"}
_GAZE = [
    column(prefix + name, f"{eye}_{heading}", number=True)
    for prefix, eye in _EYES.items()
    for name, heading in _SIGNALS.items()
]
_COLUMNS = (
    replace(column("time_ms", "TIMESTAMP", number=True), required=True),
    *_GAZE,
    column("SAMPLE_INDEX", "SAMPLE_INDEX", number=True),
    *(replace(each, compact=True) for each in (column("text", "SAMPLE_MESSAGE"), *TRIAL_COLUMNS)),
)
_OF_SAMPLES = re.compile(r"(LEFT|RIGHT|AVERAGE|SAMPLE|HTARGET|RESOLUTION|TARGET|VIDEO|IP|EYE)_")
_RESERVED = {"start_ms", "end_ms", "block", "eye", "scroll_y", "status"}


def is_sample_report(head: str) -> bool:
    """Other programs write `left_gaze_x` too, but not in capitals or beside a session's label."""
    layout = report_layout(head, _COLUMNS)
    if layout is None or len(layout.positions(_GAZE)) < 2:
        return False
    own = {"RECORDING_SESSION_LABEL", "SAMPLE_MESSAGE"}
    return any(
        heading.upper() in own or re.fullmatch("(LEFT|RIGHT|AVERAGE)_GAZE_X", heading)
        for heading in layout.headings
    )


def read_sample_report(path: Path, settings: TrialMessages) -> list[Recording]:
    """Return a recording for each session, with its messages and its trials' variables.

    The trials are the report's own, unless it has none or `settings` name a message to start them.
    """
    columns = [*_COLUMNS, *_variables(read_head(path))]
    table = read_report(path, columns, "samples", keep_others=False)
    rows = table.rows
    _keep_tracked_eyes(table)
    has_trials = shows_trials(table, ["SAMPLE_INDEX"])
    if has_trials:
        rows["trial"] = trial_names(table, ["SAMPLE_INDEX"]).astype("category")
    if "SAMPLE_INDEX" in rows:
        del rows["SAMPLE_INDEX"]
    own = {each.name for each in _COLUMNS} - {"TRIAL_INDEX"}
    variables = [name for name in rows if name not in own]
    recordings = []
    for whole in assembly.of_samples("dataviewer-samples", plain.checked_samples(table)):
        recording = _sorted_out(whole, variables)
        if has_trials:
            recording = _in_blocks(recording)
        if not (has_trials and settings.is_default("start")):
            marked = assembly.with_marked_trials(recording, settings)
            if marked is None:
                warn(
                    f"{path} lacks TRIAL_INDEX, and no message marks a trial. Each session is one."
                )
            recording = marked or recording
        recordings.append(recording)
    return recordings


def _variables(head: str) -> list[Column]:
    """List the columns that may hold trial variables. As categories they take little memory."""
    layout = report_layout(head, _COLUMNS)
    assert layout is not None
    used = {places[0] for places in layout.positions(_COLUMNS).values()}
    taken = {*_RESERVED, *(each.name for each in _COLUMNS)}
    others = [
        replace(column(heading, heading), compact=True)
        for at, heading in enumerate(layout.headings)
        if heading and at not in used and heading not in taken and not _OF_SAMPLES.match(heading)
    ]
    places = layout.positions(others)
    return [each for each in others if len(places.get(each.name, ())) == 1]


def _keep_tracked_eyes(table: Table) -> None:
    """Drop an eye that is all dots, and the eyes' average where an eye's own gaze is given."""
    rows = table.rows
    given = [prefix for prefix in _EYES if f"{prefix}x" in rows and f"{prefix}y" in rows]
    if not given:
        raise InputError(
            f"{table.path}: the report has no gaze positions. Export it again with LEFT_GAZE_X and "
            "LEFT_GAZE_Y, or RIGHT_GAZE_X and RIGHT_GAZE_Y."
        )
    tracked = [prefix for prefix in given if rows[f"{prefix}x"].notna().any()] or given
    kept = [prefix for prefix in tracked if prefix] or tracked
    for prefix in _EYES.keys() - kept:
        for name in checks.present(rows, *(prefix + signal for signal in _SIGNALS)):
            del rows[name], table.headings[name]
    for name in checks.present(rows, *(f"{prefix}pupil" for prefix in kept)):
        rows[name] = rows[name].where(rows[name] > 0)


def _in_blocks(recording: Recording) -> Recording:
    """Make each trial a block, since the report leaves out the time between them."""
    samples = checks.in_order(recording.samples, ())
    samples["block"] = (pd.factorize(samples["trial"])[0] + 1).astype("int32")
    return replace(recording, samples=samples, blocks=assembly.blocks_of(samples))


def _sorted_out(recording: Recording, variables: list[str]) -> Recording:
    """Move one session's messages and variables out of its samples, with any untracked eye."""
    samples, trials, messages = recording.samples, recording.trials, recording.messages
    if "text" in samples:
        said = samples.loc[samples["text"].notna(), ["time_ms", "text"]]
        # The messages of one sample share its cell.
        said = said.assign(text=said["text"].astype(object).map(lambda cell: cell.split(";")))
        messages = said.explode("text", ignore_index=True).astype({"text": str})
    if variables:
        values = of_whole_trials(samples, variables).astype(object).infer_objects()
        trials = trials.join(values[values.columns.difference(trials.columns, False)], on="trial")
    eyes = [prefix for prefix in _EYES if f"{prefix}x" in samples]
    # The sessions of one report may each have tracked another eye.
    blank = [prefix for prefix in eyes if samples[f"{prefix}x"].isna().all()]
    untracked = [prefix + name for prefix in blank if blank != eyes for name in _SIGNALS]
    dropped = {"text", *variables, *untracked}
    kept = {name: cells for name, cells in samples.items() if name not in dropped}
    return replace(
        recording, samples=pd.DataFrame(kept, copy=False), trials=trials, messages=messages
    )
