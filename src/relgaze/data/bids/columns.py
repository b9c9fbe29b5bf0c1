"""What each column of a data set means, and its unit."""

from collections.abc import Iterable, Mapping
from typing import Any

Meanings = Mapping[str, tuple[str, str | None]]

_TIMES: Meanings = {
    "trial": ("The trial's name.", None),
    "time_ms": ("Time on the tracker's own clock.", "ms"),
    "start_ms": ("The start, on the tracker's own clock.", "ms"),
    "end_ms": ("The end, on the tracker's own clock.", "ms"),
    "block": ("The span of continuous recording, from 1.", None),
}
_LABEL_SOURCES: Meanings = {
    "label_source": ("Whose judgement the label is: the sheet's or the reader's.", None),
    "sheet_label": ("The label in the stimulus sheet.", None),
    "reader_label": ("The reader's judgement.", None),
}
PHYSIO: Meanings = {
    **_TIMES,
    "timestamp": ("The sample's time. It jumps where recording paused or samples were lost.", "ms"),
    "x_coordinate": ("Gaze, rightward from the screen's left edge.", "pixel"),
    "y_coordinate": ("Gaze, downward from the screen's top edge.", "pixel"),
    "scroll_y": ("How much of the document lies above the screen's top edge.", "pixel"),
    "device_time_ms": ("The time that the device gave the sample.", "ms"),
}
EVENTS: Meanings = {
    **_TIMES,
    **_LABEL_SOURCES,
    "block": ("The trial's block in the design.", None),
    "onset": ("The trial's start, from the first sample. n/a if it never began.", "s"),
    "duration": ("The trial's length.", "s"),
    "trial_type": ("practice, or trial.", None),
    "response_time": ("From the response screen's appearing until the response was ended.", "s"),
    "stim_file": ("The screen that was read.", None),
    "status": ("Only trials that are complete, or have no status, are meant for analysis.", None),
    "item": ("The stimulus, under one name for all participants.", None),
    "position": ("The trial's place in the participant's list.", None),
    "prompt": ("The question or instruction shown before the text.", None),
    "label": ("The screen's label: C correct, R relevant, I irrelevant, or a grade.", None),
    "sentence_labels": ("sentence:label: C correct, R relevant, I irrelevant, or a grade.", None),
    "response": ("The participant's response. In relgaze's tasks, the picks or the ratings.", None),
    "response_ms": ("The response time.", "ms"),
    "correct": ("Whether the response was right.", None),
    "seen_before": ("Whether the text had appeared in an earlier attempt.", None),
    "calibration": ("The number of the calibration in force.", None),
    "drift_deg": ("The error of the drift check before the trial.", "deg"),
    "dropped_frames": ("Frames that the display missed.", None),
}
PHYSIOEVENTS: Meanings = {
    **_TIMES,
    "onset": ("The start, on the axis of the column timestamp.", "ms"),
    "duration": ("The event's length.", "s"),
    "trial_type": ("fixation, saccade, blink, message, calibration or recording_block.", None),
    "message": ("The message's text.", None),
    "row": ("Its number among the events of its type. Both eyes' files share a number.", None),
    "eye": ("The eye that it is of.", None),
    "eyes": ("The eyes that the block tracked.", None),
    "rate_hz": ("The block's stated sampling rate.", "Hz"),
    "kind": ("calibration, validation or drift check.", None),
    "result": ("The tracker's or the experiment's verdict.", None),
    "mean_error_deg": ("The mean error over the targets.", "deg"),
    "max_error_deg": ("The largest error at a target.", "deg"),
    "rms_s2s_deg": ("Precision: the root mean square distance between samples.", "deg"),
    "data_loss": ("The share of samples without gaze.", None),
    "pupil": ("The mean pupil size, in the samples' unit.", None),
    "amplitude_deg": ("The saccade's amplitude.", "deg"),
    "peak_velocity_deg_s": ("The saccade's peak velocity.", "deg/s"),
    **{axis: (f"The fixation's mean {axis}.", "pixel") for axis in "xy"},
    **{
        f"{end}_{axis}": (f"The saccade's {axis} at its {end}.", "pixel")
        for end in ("start", "end")
        for axis in "xy"
    },
}
WORDS: Meanings = {
    "trial": ("The trial's name, as in the events file.", None),
    "word": ("The word's number on its screen.", None),
    "text": ("The word.", None),
    "line": ("Its line.", None),
    "sentence": ("Its sentence. A word of the prompt has none.", None),
    "region": ("Its part of the screen, such as prompt, heading, source or snippet.", None),
    **_LABEL_SOURCES,
    "label": ("Its sentence's label: C correct, R relevant, I irrelevant, or a grade.", None),
    **{
        edge: (f"The {edge} edge of its box, from the screen's or document's top left.", "pixel")
        for edge in ("left", "top", "right", "bottom")
    },
}
PARTICIPANTS: Meanings = {
    "original_id": ("The participant's name in the study.", None),
    "source": ("The gaze's origin. Neither simulated nor mouse is real gaze.", None),
}


def described(headings: Iterable[str], meanings: Meanings) -> dict[str, Any]:
    """Return the entry that a BIDS sidecar needs for each column."""
    entries = {}
    for heading in headings:
        text, unit = meanings.get(heading, ("As the recording or the researcher gave it.", None))
        entries[heading] = {"Description": text, **({"Units": unit} if unit else {})}
    return entries
