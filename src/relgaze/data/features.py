"""The features of a visit to a word, which is a run of consecutive fixations on it.

They are the 22 of the PASCAL challenge (Salojärvi et al. 2005), whatever recording they come from.
docs/methods/features.md defines the challenge's passes and regressions, which are unusual.
"""

from typing import NamedTuple


class Feature(NamedTuple):
    """One column of the visits table."""

    name: str
    pascal_name: str
    meaning: str
    per_word: bool = False
    """The value repeats on every visit to the word, and so may look ahead in time."""


# fmt: off
VISIT_FEATURES = (
    Feature("fixation_count", "fixcount", "fixations in this visit"),
    Feature("visit_ms", "totalFixDur", "summed duration of this visit's fixations"),
    Feature("mean_fixation_ms", "meanFixDur", "mean duration of this visit's fixations"),
    Feature("trial_time_share", "timePrtctg",
            "this visit's duration over the summed duration of the trial's fixations"),
    Feature("first_visit_fixation_count", "firstPassCnt",
            "fixations in the word's first visit", per_word=True),
    Feature("first_visit_ms", "firstPassFixDur",
            "summed duration of the word's first visit", per_word=True),
    Feature("first_visit_first_fixation_ms", "firstfixDur",
            "duration of the first fixation on the word", per_word=True),
    Feature("in_first_sentence_pass", "P1stFixation",
            "1 if the word was fixated in the first pass over its sentence", per_word=True),
    Feature("in_second_sentence_pass", "P2stFixation",
            "1 if the word was fixated in the second pass over its sentence", per_word=True),
    Feature("previous_fixation_ms", "prevFixDur",
            "duration of the fixation before the word's first visit", per_word=True),
    Feature("next_fixation_ms", "nextFixDur",
            "duration of the fixation after the word's first visit", per_word=True),
    Feature("saccade_in_px", "firstSaccLen", "length of the saccade into this visit"),
    Feature("saccade_out_px", "lastSaccLen",
            "length of the saccade out of this visit, unless to the trial's last fixation"),
    Feature("launch_px", "prevFixPos", "from the word's beginning to the preceding fixation"),
    Feature("landing_px", "landingPos", "from the word's beginning to this visit's first fixation"),
    Feature("leaving_px", "leavingPos", "from the word's beginning to this visit's last fixation"),
    Feature("regressions_from_count", "nRegressFrom",
            "regressions from the word: back in its sentence, or away to text seen before",
            per_word=True),
    Feature("regressions_from_ms", "regressLen",
            "summed duration of all fixations during regressions from the word", per_word=True),
    Feature("regression_from_next_word", "nextWordRegress",
            "1 if a regression started at the screen's next word", per_word=True),
    Feature("regression_time_ms", "regressDur",
            "time on the word, summed over regressions begun in a sentence", per_word=True),
    Feature("pupil_max", "pupilDiamMax",
            "largest pupil size during this visit, in millimetres above a baseline"),
    Feature("pupil_lagged_max", "pupilDiamLag",
            "largest pupil size 0.5 to 1.5 s after this visit began, in mm above a baseline"),
)
# fmt: on

VISIT_FEATURE_NAMES = tuple(feature.name for feature in VISIT_FEATURES)

POSITION_NAMES = ("word_in_sentence", "sentence_length")
"""Where a visit fell: the word's number in its sentence, from 1, and the sentence's word count."""

ENDING_MS = 1200.0
"""Gaze counts toward a trial's ending by exp(-t / ENDING_MS), at t milliseconds before the end."""

BATCH_MEASURES = {
    "log_size": "log of the sentence's words, or of as many as its boxes would hold",
    "place": "where its middle lies in the screen's text, from 0 to 1",
    "width_px": "the summed width of its boxes",
    "in_list": "1 if its screen is a list of sentences that have words and a line each",
    "shared_ms": "the noisy gaze that fell to it; missing if the trial's gaze is not noisy",
    "shared_ending_ms": "the noisy gaze that fell to it, counted toward the trial's ending",
    "gaze_error_lines": "the trial's vertical error, in line spacings",
}
"""What a study's batch holds in `measures`, besides the user's own columns."""

OWN_PREFIX = "words."
"""It marks those `measures` that are columns of the user's words table."""

FIXATION_FEATURE_NAMES = (
    "fixation_ms",
    "saccade_px",
    "saccade_letters",
    "saccade_angle_deg",
    "saccade_direction",
    "word_seen_before",
    "sentence_seen_before",
)
"""The features of a single fixation, and of the saccade that led to it."""

# fmt: off
SCREEN_MEASURES = {
    "ms_per_line": "summed fixation duration, for each line of text shown",
    "typical_fixation_ms": "geometric mean of the fixations' durations",
    "reading_share": "share of saccades that go forward on a line, by 11 letters at most",
    "forward_letters": "geometric mean length of the forward saccades on a line",
    "regression_share": "share of saccades that go back on a line, by 16 letters at most",
    "vertical_share": "share of the gaze's travel that is up or down",
    "coverage": "share of the lines that have a reading saccade within a line of them",
    "rereading_share": "share of the time spent over 1.5 lines above the furthest line read",
    "peak_ms_per_line": "time for each line on the three lines that were looked at longest",
    "end_depth": "where the last fixations lay, from 0 at the first line to 1 at the last",
    "end_fixation_ms": "typical_fixation_ms of the last fixations",
    "end_reading_share": "reading_share of the last fixations",
    "end_vertical_share": "vertical_share of the last fixations",
}
"""How a whole screen was read. In a batch of whole trials they repeat on each row of a trial."""
# fmt: on
