"""Put the parts of a file together as a recording."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats, Ints
from relgaze.data.readers.eyelink.events import events_table
from relgaze.data.readers.eyelink.lost_messages import doubt_of_lost_messages
from relgaze.data.readers.eyelink.messages import (
    ScreenEdges,
    calibrations_table,
    configured_eyes,
    find_facts,
    find_frames,
    messages_table,
)
from relgaze.data.readers.eyelink.samples import RisingSpan, read_samples
from relgaze.data.readers.eyelink.transcript import RecordingBlock, Transcript
from relgaze.data.readers.eyelink.words import WordFinder
from relgaze.data.readers.trials import (
    TrialMessages,
    distinct_names,
    find_trials,
    label_trials,
    middles_ms,
)
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen, believable_screen

# Pauses between trials seldom take more of a recording than this.
_MAX_SHARE_OUTSIDE_TRIALS = 0.75


def assemble(
    transcript: Transcript, path: Path, settings: TrialMessages, warn: Callable[[str], None]
) -> Recording:
    """Put the parts of a parsed ASC file together as a recording.

    `warn` takes each doubt, as the rest of a sentence about the file.
    """
    blocks = transcript.blocks
    messages = messages_table(transcript.messages)
    texts = messages["text"].tolist()
    display, frames = find_frames(texts, [block.first_message for block in blocks])
    for block in blocks:
        block.eyes = block.eyes or configured_eyes(texts[: block.first_message + 1])
    columns, runs = read_samples(transcript, frames, warn)
    events = {
        keyword: events_table(keyword, found, blocks, frames)
        for keyword, found in transcript.events.items()
    }
    runs = _attach_events(runs, transcript, list(events.values()))
    if not runs:
        return Recording("eyelink-asc")

    clocks = _clocks(runs, transcript)
    trials = []
    for first_run, stop_run, rows in clocks:
        span_ms = runs[first_run].block.start_ms, runs[stop_run - 1].block.end_ms
        trials.append(find_trials(messages[rows], settings, span_ms))
    names = iter(distinct_names(name for table in trials for name in table["trial"]))
    words = WordFinder(path, settings)
    for table, (first_run, stop_run, rows) in zip(trials, clocks, strict=True):
        table["trial"] = [next(names) for _ in range(len(table))]
        own_blocks = [run.block for run in runs[first_run:stop_run]]
        if doubt := doubt_of_lost_messages(messages[rows], table, own_blocks):
            warn(doubt)
        words.add(messages[rows], table)
    words.report(warn)

    all_trials = pd.concat(trials, ignore_index=True)
    first_runs = [first_run for first_run, _, _ in clocks]
    for table in events.values():
        bounds = np.searchsorted(table["block"], first_runs).tolist()
        labels = _label(middles_ms(table), bounds, trials)
        table.insert(0, "trial", pd.Series(labels).astype(all_trials["trial"].dtype))
        table["block"] += 1
    samples = _samples_table(columns, runs, first_runs, trials)
    _check_gaze(runs, samples, events["EFIX"], warn)
    named = all_trials["participant"].dropna().unique() if "participant" in all_trials else []
    return Recording(
        format="eyelink-asc",
        samples=samples,
        fixations=events["EFIX"],
        saccades=events["ESACC"],
        blinks=events["EBLINK"],
        messages=messages,
        blocks=_blocks_table([run.block for run in runs]),
        trials=all_trials,
        words=words.table(display or ScreenEdges()),
        calibrations=calibrations_table(messages),
        screen=_screen(blocks, display, frames, warn),
        participant=named[0] if len(named) == 1 else None,
        facts=find_facts(transcript, texts),
    )


def _attach_events(
    runs: list[RisingSpan], transcript: Transcript, events: list[pd.DataFrame]
) -> list[RisingSpan]:
    """Point each event at its run, stretch the runs over them, and drop runs without any time."""
    sources = [run.source for run in runs]
    first_rows = [run.block.first_row for run in runs]
    owners = []
    for found in transcript.events.values():
        owner = [bisect_left(sources, event.block) for event in found]
        for at, event in enumerate(found):
            if sources[owner[at] + 1 : owner[at] + 2] == [event.block]:
                stop = bisect_right(sources, event.block)
                owner[at] = bisect_left(first_rows, event.row, owner[at] + 1, stop) - 1
            block = runs[owner[at]].block
            if not event.start_ms >= block.start_ms:
                block.start_ms = event.start_ms
            if not event.end_ms <= block.end_ms:
                block.end_ms = event.end_ms
            if not block.eyes or (not transcript.rows and event.eye not in block.eyes):
                block.eyes = tuple(sorted({*block.eyes, event.eye}))
        owners.append(owner)
    kept = [at for at, run in enumerate(runs) if not math.isnan(run.block.start_ms)]
    for table, owner in zip(events, owners, strict=True):
        table["block"] = np.searchsorted(kept, owner)
    for run in runs:
        run.block.end_ms = float(np.fmax(run.block.end_ms, run.block.start_ms))
    return [runs[at] for at in kept]


def _clocks(runs: list[RisingSpan], transcript: Transcript) -> list[tuple[int, int, slice]]:
    """The stretches in which the clock runs on: their first run, their stop, and their messages.

    There is more than one where recordings were joined.
    """
    messages = transcript.messages
    rows = [message.row for message in messages]
    first_runs, first_messages = [0], [0]
    for at, (before, after) in enumerate(pairwise(runs), 1):
        interval_ms = 1000 / before.block.rate_hz if before.block.rate_hz > 0 else 1
        if before.source == after.source:
            first_message = bisect_left(rows, after.block.first_row)
        elif after.block.start_ms < before.block.end_ms - interval_ms:
            first, stop = before.block.first_message, after.block.first_message
            times = [message.time_ms for message in messages[first:stop]]
            steps = np.diff([before.block.end_ms, *times, after.block.start_ms])
            # The messages of the earlier block start before its end, which is no step back.
            if times and times[0] >= before.block.start_ms and len(steps) > 1:
                steps[0] = 0
            first_message = first + int(steps.argmin())
        else:
            continue
        first_runs.append(at)
        first_messages.append(max(first_message, first_messages[-1]))
    run_spans = pairwise([*first_runs, len(runs)])
    message_spans = pairwise([*first_messages, len(messages)])
    return [(*span, slice(*rows)) for span, rows in zip(run_spans, message_spans, strict=True)]


def _label(times: Floats, firsts: list[int], trials: list[pd.DataFrame]) -> pd.Categorical:
    """Return each time's trial, given the first position on each clock and its trials."""
    parts = [
        label_trials(times[start:stop], table)
        for (start, stop), table in zip(pairwise([*firsts, len(times)]), trials, strict=True)
    ]
    return pd.api.types.union_categoricals(parts) if len(parts) > 1 else parts[0]


def _samples_table(
    columns: dict[str, Floats],
    runs: list[RisingSpan],
    first_runs: list[int],
    trials: list[pd.DataFrame],
) -> pd.DataFrame:
    if not columns:
        return pd.DataFrame()
    times = columns.pop("time_ms")
    numbers = np.arange(1, len(runs) + 1, dtype=np.int16 if len(runs) < 2**15 else np.int32)
    block: Ints = np.repeat(numbers, [run.rows.stop - run.rows.start for run in runs])
    trial = _label(times, [runs[at].rows.start for at in first_runs], trials)
    return pd.DataFrame({"time_ms": times, "trial": trial, "block": block, **columns}, copy=False)


def _blocks_table(blocks: list[RecordingBlock]) -> pd.DataFrame:
    eyes: dict[tuple[str, ...], Any] = {
        ("left",): "left",
        ("right",): "right",
        ("left", "right"): "both",
    }
    return pd.DataFrame(
        [
            (number, block.start_ms, block.end_ms, eyes.get(block.eyes), block.rate_hz)
            for number, block in enumerate(blocks, 1)
        ],
        columns=["block", "start_ms", "end_ms", "eyes", "rate_hz"],
    )


def _screen(
    blocks: list[RecordingBlock],
    display: ScreenEdges | None,
    frames: list[ScreenEdges],
    warn: Callable[[str], None],
) -> Screen:
    size_px = (display or frames[0]).size_px()
    if others := {frame.size_px() for frame in frames} - {size_px, None}:
        warn(
            f"gives the screen's size as {size_px}, and its gaze a range of {others.pop()}. Gaze "
            "was not rescaled. Check that it falls on the words."
        )
    scales = [
        block.resolution
        for block in blocks
        if block.resolution and block.sample_space == block.event_space == "GAZE"
    ]
    across, down = np.median(scales, axis=0).round(3).tolist() if scales else (0, 0)
    return believable_screen(size_px=size_px, px_per_degree=(across, down) if scales else None)


def _check_gaze(
    runs: list[RisingSpan],
    samples: pd.DataFrame,
    fixations: pd.DataFrame,
    warn: Callable[[str], None],
) -> None:
    spaces = {run.block.sample_space for run in runs if run.rows.stop > run.rows.start}
    if fixations["x"].isna().any():
        spaces |= {run.block.event_space for run in runs}
    if spaces := spaces - {"GAZE"}:
        warn(
            f"holds {' and '.join(sorted(spaces))} positions, which are not pixels, so they were "
            "left empty. Read the EDF file itself, or convert it again with gaze positions."
        )
    gaze = samples if len(samples) else fixations
    if len(gaze) and (share := gaze["trial"].isna().mean()) > _MAX_SHARE_OUTSIDE_TRIALS:
        warn(
            f"has {share:.0%} of its gaze outside every trial. If that is wrong, name the "
            "messages that mark the trials in the settings under readers.trials."
        )
