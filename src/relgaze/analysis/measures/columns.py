"""The result columns: what each means, and how it is left empty where it is undefined."""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.codebook import Entry

_UNFIXATED = "never fixated"
_SKIPPED = "skipped"
_NO_WIDTH = "the width of a letter is unknown"

# fmt: off
_LAYOUT = Entry("layout", "text", "",
                 "passage, or list: independent sentences, which may be read in any order")
_FIXATED = Entry("fixated", "boolean", "", "whether it has a fixation")
_FIXATION_COUNT = Entry("fixation_count", "integer", "fixations", "all its fixations")
_TOTAL_TIME = Entry("total_time_ms", "number", "ms",
                     "total reading time: all its fixations, summed", _UNFIXATED)
_FIRST_PASS_COUNT = Entry("first_pass_fixation_count", "integer", "fixations",
                           "fixations in its first pass; 0 if skipped")

WORD_MEASURES = (
    _LAYOUT, _FIXATED, _FIXATION_COUNT, _TOTAL_TIME, _FIRST_PASS_COUNT,
    Entry("skipped", "boolean", "",
           "it has no first pass: it was never fixated, or only after a later word"),
    Entry("first_run_ms", "number", "ms",
           "its first run of consecutive fixations, however it was entered", _UNFIXATED),
    Entry("first_fixation_ms", "number", "ms", "the first fixation of its first pass", _SKIPPED),
    Entry("single_fixation_ms", "number", "ms", "the only fixation of its first pass",
           "skipped or refixated"),
    Entry("first_pass_ms", "number", "ms",
           "gaze duration: its first run, if no later word was fixated before", _SKIPPED),
    Entry("refixated", "boolean", "", "its first pass has more than one fixation", _SKIPPED),
    Entry("go_past_ms", "number", "ms",
           "fixations on words from the start of its first pass until a later word is fixated, "
           "the trial ends, or in a list the sentence is left", _SKIPPED),
    Entry("right_bounded_ms", "number", "ms", "the part of go_past_ms on the word itself",
           _SKIPPED),
    Entry("run_count", "integer", "runs", "its runs of consecutive fixations"),
    Entry("second_run_ms", "number", "ms", "its second run", "fewer than two runs"),
    Entry("last_run_ms", "number", "ms", "its last run", _UNFIXATED),
    Entry("rereading_ms", "number", "ms",
           "its fixations outside the first pass; 0 if it was fixated in that pass only",
           _UNFIXATED),
    Entry("regressed_in", "boolean", "", "it was entered from a later word", _UNFIXATED),
    Entry("regressions_in_count", "integer", "regressions", "entries from a later word",
           _UNFIXATED),
    Entry("regressed_out", "boolean", "", "a regression left it during its go-past time",
           _SKIPPED),
    Entry("regressions_out_count", "integer", "regressions",
           "regressions that left it at any time", _UNFIXATED),
    Entry("landing_letters", "number", "letters",
           "from the start of its box to the first fixation of its first pass; 0.5 is the middle "
           "of the box's first letter", f"skipped, or {_NO_WIDTH}"),
    Entry("launch_letters", "number", "letters",
           "from the fixation before its first pass to the start of its box",
           f"skipped, launched from no word or another line, or {_NO_WIDTH}"),
)

SENTENCE_MEASURES = (
    _LAYOUT, _FIXATED, _FIXATION_COUNT, _TOTAL_TIME, _FIRST_PASS_COUNT,
    Entry("line", "integer", "", "its first line"),
    Entry("label", "text", "", "the label that its words share: C correct, R relevant, "
           "I irrelevant, or one of the study's own", "they have none, or differ"),
    Entry("text", "text", "", "its words, joined by spaces", "its regions have no text"),
    Entry("word_count", "integer", "words", "its words"),
    Entry("fixated_word_count", "integer", "words", "its words that have a fixation"),
    Entry("mean_fixation_ms", "number", "ms", "the mean of its fixations", _UNFIXATED),
    Entry("pass_count", "integer", "passes", "stays in it, each until a word outside is fixated"),
    Entry("skipped", "boolean", "",
           "it has no first pass: it was never fixated, or in a passage only after a later one"),
    Entry("first_run_ms", "number", "ms", "its first stay, however it was entered", _UNFIXATED),
    Entry("first_pass_ms", "number", "ms",
           "its first stay, if no later sentence was fixated before", _SKIPPED),
    Entry("first_pass_forward_ms", "number", "ms",
           "of its first pass, the runs on a word beyond all those fixated before", _SKIPPED),
    Entry("first_pass_rereading_ms", "number", "ms", "the rest of its first pass", _SKIPPED),
    Entry("look_back_ms", "number", "ms", "its fixations outside the first pass", _UNFIXATED),
    Entry("look_from_ms", "number", "ms",
           "fixations on earlier sentences, from its first pass until a later one is fixated",
           _SKIPPED),
    Entry("go_past_ms", "number", "ms",
           "fixations on any sentence, from its first pass until a later one is fixated", _SKIPPED),
    Entry("thorough_reading_ms", "number", "ms",
           "its fixations in dense forward sweeps over half a line or more", _UNFIXATED),
    Entry("thorough_reading_share", "number", "share, 0 to 1",
           "thorough_reading_ms over total_time_ms", _UNFIXATED),
    Entry("read_share", "number", "share, 0 to 1", "of its boxes' width, what was read",
           _NO_WIDTH),
    Entry("skimmed_share", "number", "share, 0 to 1",
           "of its boxes' width, what was only skimmed", _NO_WIDTH),
    Entry("read_to_skimmed_ratio", "number", "share, 0 to 1",
           "read_share / (read_share + skimmed_share)", "neither reading nor skimming was found"),
)
# fmt: on


def flags(values: Bools, defined: Bools) -> pd.api.extensions.ExtensionArray:
    return pd.arrays.BooleanArray(values, ~defined)


def counts(values: Ints, defined: Bools) -> pd.api.extensions.ExtensionArray:
    return pd.arrays.IntegerArray(values, ~defined)


def amounts(values: Floats, defined: Bools) -> Floats:
    return np.where(defined, values, np.nan)


def ratio(part: Floats, whole: Floats) -> Floats:
    return part / amounts(whole, whole > 0)
