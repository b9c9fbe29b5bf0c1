"""The columns of each exported table. The reading measures are defined where they are made."""

from relgaze.analysis.frequency import FREQUENCY
from relgaze.analysis.measures.columns import SENTENCE_MEASURES, WORD_MEASURES
from relgaze.data.codebook import Entry
from relgaze.data.features import SCREEN_MEASURES

_LABELS = "C correct, R relevant, I irrelevant, or one of the study's own"
_SHARE = "share, 0 to 1"
_FAILED = "the session could not be analysed"
_NO_SAMPLES = "the trial has too few samples"
_UNKNOWN = "not known, so the participant was not judged by it"
_NO_WORD = "it is on no word"
_NOT_SHOWN = "not recorded, or the text never appeared"
_SCREEN_UNITS = {
    "ms_per_line": "ms",
    "_ms": "ms",
    "_letters": "letters",
    "_share": _SHARE,
    "coverage": _SHARE,
    "_depth": "heights of the text",
}

_NOT_REPORTED = "Data Viewer's report lacks it"

# fmt: off
_PARTICIPANT = Entry("participant", "text", "", "the participant's name")
_TASK = Entry("task", "text", "", "what the participant did in the session")
_SENTENCE = Entry("sentence", "integer", "", "the sentence's number in its trial")
_UNRELIABLE = Entry("unreliable", "boolean", "",
                     "the trial's gaze is too noisy to be put on words, so these measures mislead")
_LABEL_SOURCES = (
    Entry("label_source", "text", "", "whose judgement its label is: sheet or reader",
           "it has no label, or its task has one kind only"),
    Entry("sheet_label", "text", "", "its label in the stimulus sheet",
           "the sheet has none, or its task has one kind only"),
    Entry("reader_label", "text", "", "the reader's judgement of it",
           "the reader gave none, or its task has one kind only"),
)

CONTEXT = (
    _PARTICIPANT,
    Entry("session", "integer", "", "the participant's sessions, counted from 1"),
    Entry("item", "text", "", "the stimulus, under one name for all participants",
           f"the trial has no item and no words, or {_FAILED}"),
    Entry("trial", "text", "", "the trial's name; with participant, it names one trial"),
    _TASK,
    Entry("source", "text", "", "where the gaze came from: a tracker's name, or imported; "
           "simulated and mouse are not real gaze, and replay repeats another session"),
    Entry("status", "text", "", "complete, practice, instruction, question, skipped, interrupted, "
           "failed (the session "
           "could not be analysed), or one from your trials table"),
    Entry("condition", "text", "", "the trial's condition, from your stimulus sheet, trials "
           "table or recording", "none was given"),
    Entry("trial_label", "text", "", f"the whole screen's label: {_LABELS}", "it has none"),
    Entry("excluded", "boolean", "",
           "the trial or its participant is excluded, by a rule or by hand"),
    Entry("included", "boolean", "", "the row is for analysis: its trial is complete, not "
           "excluded and no replay, nor simulated or by mouse if the study has real gaze"),
)
"""What every row of a trial begins with, so that the usual filters need no join."""

OF_RUNNER = (
    Entry("position", "integer", "", "its place in the participant's plan, counting practice",
           "not recorded"),
    Entry("prompt", "text", "", "the question shown before the text", "there was none"),
    Entry("response", "text", "", "the chosen sentences' places on the screen, or the ratings",
           "no response"),
    Entry("response_ms", "number", "ms", "from the response screen's flip to the last Enter",
           "no response"),
    Entry("correct", "boolean", "", "the chosen line is labelled C",
           "no response, or no line is labelled C"),
    Entry("seen_before", "boolean", "", "the lines had appeared in an earlier attempt",
           "not recorded"),
    Entry("calibration", "integer", "", "the number of the calibration in force",
           "none took effect in this sitting"),
    Entry("drift_deg", "number", "degrees", "the error of the drift check before it",
           "there was no check"),
    Entry("dropped_frames", "integer", "frames", "flips missed during the reading", _NOT_SHOWN),
    Entry("screen", "text", "", "the digest of the screen's image", "no image is stored"),
)
"""Trial columns of `relgaze run`. In an imported session, such a name is the user's own."""

OF_DESIGN = (
    Entry("block", "text", "", "its block in the stimulus sheet", "the task has no blocks"),
    Entry("list", "text", "", "the participant's list of the Latin square", "the task has none"),
    Entry("group", "text", "", "the participant's group", "the task has no groups"),
    Entry("visit", "text", "", "the participant's visit, from 1", "it is not numbered"),
)
_REGION = Entry("region", "text", "", "its part of the screen: prompt, heading, source, snippet, "
                "or one of your own", "it is in no named region")

_PARTICIPANTS = (
    _PARTICIPANT,
    _TASK,
    Entry("source", "text", "", "the sources of their sessions; simulated and mouse are not real "
           "gaze, and have rows here only if the study has no real gaze. Replays never do"),
    Entry("excluded", "boolean", "", "whether the verdict is excluded"),
    Entry("verdict", "text", "", "included or excluded"),
    Entry("reasons", "text", "", "why they are excluded", "they are included"),
    Entry("not_judged", "text", "", "the rules whose measure is unknown", "every rule applied"),
    Entry("validation_error_deg", "number", "degrees",
           "the last validation's error, averaged over complete trials", _UNKNOWN),
    Entry("rms_s2s_deg", "number", "degrees",
           "precision: the complete trials' median RMS distance between samples", _UNKNOWN),
    Entry("data_loss", "number", _SHARE, "the complete trials' mean data loss", _UNKNOWN),
    Entry("drift_deg", "number", "degrees",
           "the most that a later third of a session departs from its first third", _UNKNOWN),
    Entry("drift_from", "text", "", "what drift_deg was seen in: drift checks, or line offsets",
           "drift_deg is unknown"),
    Entry("correct_share", "number", _SHARE, "of their answers, the correct ones", _UNKNOWN),
    Entry("failed_trial_share", "number", _SHARE,
           "of their judged trials, those that break a trial rule", _UNKNOWN),
    Entry("sessions", "integer", "sessions", "their sessions of this task"),
    Entry("trials", "integer", "trials", "their complete trials"),
    Entry("trials_excluded", "integer", "trials", "of those, the excluded"),
    Entry("trials_included", "integer", "trials", "of those, the others"),
)

_TRIALS = (
    Entry("exclusion", "text", "", "why it is excluded", "it is not"),
    Entry("excluded_by_reviewer", "text", "", "the reason given for excluding it by hand",
           "it was not"),
    Entry("start_ms", "number", "ms", "its start, on the tracker's clock", _NOT_SHOWN),
    Entry("end_ms", "number", "ms", "its end, on the tracker's clock", _NOT_SHOWN),
    Entry("duration_ms", "number", "ms", "the time recorded, without pauses between blocks",
           _NO_SAMPLES),
    Entry("data_loss", "number", _SHARE, "time without a valid sample; the eyes' mean",
           _NO_SAMPLES),
    Entry("rms_s2s_px", "number", "pixels", "precision: RMS distance between successive samples, "
           "as a median over 50 ms windows; the eyes' mean", _NO_SAMPLES),
    Entry("rms_s2s_deg", "number", "degrees", "rms_s2s_px as a visual angle",
           f"{_NO_SAMPLES}, or the geometry is unknown"),
    Entry("sampling_rate_hz", "number", "Hz", "the measured rate of samples", _NO_SAMPLES),
    Entry("effective_rate_hz", "number", "Hz", "valid samples a second; the eyes' mean",
           _NO_SAMPLES),
    Entry("blinks", "number", "blinks",
           "the tracker's own, or else losses of 50 to 700 ms; the eyes' mean", _NO_SAMPLES),
    Entry("fixation_count", "integer", "fixations", "its accepted fixations", _FAILED),
    Entry("fixations_on_words", "integer", "fixations", "of those, the ones on a word", _FAILED),
    Entry("word_count", "integer", "words", "the words shown", _FAILED),
    *(
        Entry(name, "number", next(_SCREEN_UNITS[end] for end in _SCREEN_UNITS
                                    if name.endswith(end)),
               meaning, "no word boxes, or too little gaze of that kind near the text")
        for name, meaning in SCREEN_MEASURES.items()
    ),
    *OF_RUNNER,
)

_WORDS = (
    Entry("word", "integer", "", "the word's number in its trial"),
    Entry("text", "text", "", "the word as shown", "the region has no text"),
    Entry("left", "number", "pixels", "its box's left edge, from the screen's left", _NOT_REPORTED),
    Entry("right", "number", "pixels", "its box's right edge, from the screen's left",
           _NOT_REPORTED),
    Entry("top", "number", "pixels", "its box's top edge, from the screen's top", _NOT_REPORTED),
    Entry("bottom", "number", "pixels", "its box's bottom edge, from the screen's top",
           _NOT_REPORTED),
    Entry("line", "integer", "", "its line's number", "it has no box"),
    _SENTENCE._replace(empty="it is in no sentence"),
    Entry("label", "text", "", f"its label: {_LABELS}", "it has none"),
    Entry("word_length", "integer", "letters",
           "its letters and digits, without punctuation or combining marks",
           "the region has no text"),
    Entry("word_in_sentence", "integer", "", "its place in its sentence, from 1",
           "it is in no sentence, or fixated_only"),
    Entry("sentence_length", "integer", "words", "the words of its sentence",
           "it is in no sentence, or fixated_only"),
    Entry("fixated_only", "boolean", "",
           "its trial's unfixated words are unknown, and have no rows", "they are known"),
    *WORD_MEASURES,
    _UNRELIABLE,
)

_REGIONS = (
    Entry("region", "text", "", "the name that its words share"),
    Entry("word", "integer", "", "its first word's number in the trial"),
    Entry("line", "integer", "", "its first word's line"),
    Entry("sentence", "integer", "", "its first word's sentence", "that is in no sentence"),
    Entry("word_count", "integer", "words", "its words"),
    Entry("text", "text", "", "its words, joined by spaces", "they have no text"),
    Entry("label", "text", "", f"the label that its words share: {_LABELS}",
           "they have none, or differ"),
    Entry("region_length", "integer", "letters",
           "its letters and digits, without spaces, punctuation or combining marks",
           "it has no text"),
    *WORD_MEASURES,
    _UNRELIABLE,
)

_FIXATIONS = (
    Entry("fixation", "integer", "", "its place among its trial's accepted fixations, from 1"),
    Entry("start_ms", "number", "ms", "its start, on the tracker's clock", _NOT_REPORTED),
    Entry("end_ms", "number", "ms", "its end, on the tracker's clock", _NOT_REPORTED),
    Entry("duration_ms", "number", "ms", "end_ms - start_ms, or without those as reported"),
    Entry("x", "number", "pixels", "its position from the screen's left, as detected",
           _NOT_REPORTED),
    Entry("y", "number", "pixels", "its position from the screen's top, as detected",
           _NOT_REPORTED),
    Entry("reported_word", "integer", "", "its interest area in Data Viewer's report",
           "it has none"),
    Entry("scroll_y", "number", "pixels", "the document above the screen's top; y + scroll_y is "
           "its place among the word boxes", "the text did not scroll"),
    Entry("eye", "text", "", "the eye that the tracker reported it for", "no eye is named"),
    Entry("pupil", "number", "the tracker's own", "its pupil size", "the recording gives none"),
    Entry("line", "integer", "", "the line that it was given", "it is on no line"),
    Entry("corrected_y", "number", "pixels",
           "the middle of that line, among the word boxes; its own place, if lines.method is none",
           "it is on no line"),
    Entry("line_confidence", "number", "probability",
           "that its line, or its being on none, is right",
           "the method gives none, it was not judged, or it was moved or discarded by hand"),
    Entry("word", "integer", "", "the number of the word that it was given", _NO_WORD),
    Entry("text", "text", "", "that word", f"{_NO_WORD}, or the region has no text"),
    Entry("sentence", "integer", "", "that word's sentence", f"{_NO_WORD} of a sentence"),
    Entry("label", "text", "", f"that word's label: {_LABELS}", f"{_NO_WORD} with a label"),
    Entry("correction", "text", "", "moved, discarded or shifted, by hand", "not corrected"),
    Entry("shift_x", "number", "pixels", "its trial's shift by hand; measures use x + shift_x"),
    Entry("shift_y", "number", "pixels", "its trial's shift by hand; measures use y + shift_y"),
    Entry("uncorrected_line", "integer", "", "line, without corrections by hand",
           "it would be on no line"),
    Entry("uncorrected_word", "integer", "", "word, without corrections by hand",
           "it would be on no word"),
)

_PREDICTIONS = (
    _SENTENCE._replace(meaning="the sentence's number in its trial; 1 for a whole screen, where "
                       "only screens have labels"),
    Entry("label", "text", "", f"the true label: {_LABELS}", "it has none"),
    Entry("predicted", "text", "", "the most probable label"),
    Entry("origin", "text", "", "the model, which was never trained on this trial"),
)
# fmt: on

TABLES = {
    "participants": _PARTICIPANTS,
    "trials": (*CONTEXT, *_TRIALS),
    "sentences": (*CONTEXT, _SENTENCE, *SENTENCE_MEASURES, _UNRELIABLE),
    "words": (*CONTEXT, *_WORDS),
    "regions": (*CONTEXT, *_REGIONS),
    "fixations": (*CONTEXT, *_FIXATIONS),
    "predictions": (*CONTEXT, *_PREDICTIONS),
}
OF_SOME_TASKS = {
    "trials": (*_LABEL_SOURCES, *OF_DESIGN),
    "sentences": _LABEL_SOURCES,
    "regions": _LABEL_SOURCES,
    "words": (*_LABEL_SOURCES, FREQUENCY, _REGION),
}


def definition(table: str, name: str) -> Entry | None:
    """None for a column that relgaze does not make."""
    if table == "predictions" and name.startswith("p_"):
        meaning = f"that the label is {name.removeprefix('p_')}"
        return Entry(name, "number", "probability", meaning, "the row's model lacks that class")
    known = (*TABLES[table], *OF_SOME_TASKS.get(table, ()))
    return next((column for column in known if column.name == name), None)
