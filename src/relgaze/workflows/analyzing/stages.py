"""From one recording to its tables, stage by stage. Nothing here reads or writes a file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd

from relgaze.analysis.corrections import (
    check_corrections,
    correct_fixations,
    shifted,
    shifts_by_trial,
    uncorrected,
)
from relgaze.analysis.fit import misfit
from relgaze.analysis.fixations import FixationSettings, find_fixations, mark_fixations
from relgaze.analysis.fixations.cleaning import nearly_all_rejected
from relgaze.analysis.frequency import check_frequencies, with_frequencies
from relgaze.analysis.gaze import combine_eyes
from relgaze.analysis.measures.annotation import Scanpaths, annotate
from relgaze.analysis.measures.columns import WORD_MEASURES
from relgaze.analysis.measures.regions import measure_regions
from relgaze.analysis.measures.sentences import measure_sentences
from relgaze.analysis.measures.variables import LABEL_COLUMNS, further_columns, with_variables
from relgaze.analysis.measures.words import measure_words
from relgaze.analysis.quality import measure_quality
from relgaze.analysis.screens import measure_screens
from relgaze.analysis.sharing.sentences import share_gaze
from relgaze.analysis.visits import measure_visits
from relgaze.analysis.words import assign_words
from relgaze.data.corrections import Correction, Kind
from relgaze.data.recording import AREA, Recording, eye_prefixes, is_fixated_only
from relgaze.data.store.annotations import sentence_columns
from relgaze.data.store.journal.entries import RECORDED_FORMAT
from relgaze.data.variables import with_typed_variables
from relgaze.errors import InputError, warn
from relgaze.workflows.analyzing.trials import exclusion_reasons, trials_table
from relgaze.workflows.config import Config

Tables = Mapping[str, pd.DataFrame]
"""A table for each stage, by its name. Each has `trial`, unless it is empty."""

# No saccade toward a new text lands sooner than this.
QUICKEST_SACCADE_MS = 80
ONLY_FIXATED_WORDS = (
    "The words are the interest areas that the fixation report names, so unfixated words have no "
    "rows. Skipping, sentences, lines, items and all that needs a box cannot be had, and each "
    "trial counts as one sentence. For those, give the interest-area report with --words."
)
_SAMPLES_AT_ONCE = 2**18


class RecordingTables:
    """The tables of one recording, by the names of STAGES. Each is made when first asked for.

    Args:
        corrections: those in force.
        known: tables that need not be made, such as cached ones.
    """

    def __init__(
        self,
        recording: Recording,
        config: Config,
        corrections: Sequence[Correction] = (),
        known: Tables | None = None,
    ) -> None:
        self.recording, self.config = as_analyzed(recording, config), config
        self.corrections = corrections
        self.made = dict(known or {})

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self.made:
            self.made[name] = STAGES[name].make(self)
        return self.made[name]

    @cached_property
    def scanpaths(self) -> Scanpaths:
        """The fixations, after any shift, joined to the text. Every measure starts from these."""
        return annotate(shifted(self["fixations"]), self.recording.words, self.config.measures)

    def measured(self, measure: Callable[[Scanpaths], pd.DataFrame]) -> pd.DataFrame:
        """Return a measure's table, which is empty if there are no word boxes."""
        return pd.DataFrame() if self.recording.words.empty else measure(self.scanpaths)


@dataclass(frozen=True)
class AnalysisStage:
    """One table, and everything that it depends on. It is made again only if one of those changes.

    Attributes:
        reads: tables of the recording, and "screen".
        settings: sections of the configuration.
        follows: earlier stages.
        reads_if_recorded: further tables, of a session that the runner recorded.
        corrected_by: the kinds of correction that `make` applies.
    """

    make: Callable[[RecordingTables], pd.DataFrame]
    reads: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    reads_if_recorded: tuple[str, ...] = ()
    corrected_by: tuple[Kind, ...] = ()

    def own(self, corrections: Sequence[Correction]) -> list[Correction]:
        """Pick the corrections that its table depends on."""
        return [each for each in corrections if each.kind in self.corrected_by]


def analyze_recording(recording: Recording, config: Config | None = None) -> Tables:
    """Return the tables that `relgaze analyze` makes of a session, for a recording in memory.

    Args:
        recording: as from `read_recordings`.
        config: the settings. By default, those of a new config.yaml.

    Example:
        >>> from relgaze.data.readers import read_recordings
        >>> (recording,) = read_recordings("p01.asc")
        >>> tables = analyze_recording(recording)
        >>> len(tables["words"]) == len(recording.words)
        True
    """
    tables = RecordingTables(recording, config or Config())
    check_frequencies(tables.config.language)
    for name in STAGES:
        for message in cautions(name, recording, tables[name]):
            warn(message)
    if doubt := misfit(tables["fixations"], recording.words, tables["sharing"]):
        warn(doubt)
    return {name: tables[name] for name in STAGES}


def cautions(
    stage: str, recording: Recording, table: pd.DataFrame, rows: slice = slice(None)
) -> Iterator[str]:
    """Yield what a user should know of a recording, given its `rows` of a stage's table."""
    if stage == "fixations" and recording.words.empty and recording.format != RECORDED_FORMAT:
        yield (
            "There are no word boxes, so only fixations and quality were found. To add them, "
            "import the recording again with --words."
        )
    if stage == "fixations" and is_fixated_only(recording.words).any():
        yield ONLY_FIXATED_WORDS
    if stage == "detected" and (doubt := nearly_all_rejected(table.iloc[rows])):
        yield doubt
    if stage == "sharing" and len(table) and table["noisy"].iloc[rows].any():
        yield (
            "Some gaze is too noisy to be put on words. Its word and sentence measures are marked "
            "in the column 'unreliable'. The default model uses it all the same, as shared among "
            "the sentences in sharing.csv."
        )


def as_analyzed(recording: Recording, config: Config) -> Recording:
    """Return the recording as the stages take it, with its geometry and its variables' types."""
    recording = with_typed_variables(recording, config.exclusions.correct_column)
    if recording.format == RECORDED_FORMAT:
        # A sheet's column that is named like a measure would be overwritten by it.
        taken = {entry.name: f"given_{entry.name}" for entry in WORD_MEASURES}
        words = recording.words.rename(columns=taken)
        recording = replace(recording, samples=_tracked_only(recording.samples), words=words)
    return replace(recording, screen=recording.screen.outranking(config.screen))


def _tracked_only(samples: pd.DataFrame) -> pd.DataFrame:
    """The recorder has columns for both eyes and pupils. One that was never tracked is no loss."""
    blank = {name for name, column in samples.items() if column.isna().all()}
    prefixes = list(eye_prefixes(samples).values())
    tracked = [prefix for prefix in prefixes if f"{prefix}x" not in blank] or prefixes
    untracked = tuple(set(prefixes) - set(tracked))
    kept = {
        name: column
        for name, column in samples.items()
        if not (name.startswith(untracked) or (name.endswith("pupil") and name in blank))
    }
    return pd.DataFrame(kept, copy=False)


def _quality(tables: RecordingTables) -> pd.DataFrame:
    return measure_quality(tables.recording, tables.recording.screen)


def _detected(tables: RecordingTables) -> pd.DataFrame:
    recording, samples = tables.recording, tables.recording.samples
    if recording.format == RECORDED_FORMAT and (samples.empty or samples["trial"].isna().all()):
        # It ended before any text was read, which its trials' statuses say.
        none = pd.DataFrame(columns=["trial", "start_ms", "end_ms", "x", "y"], dtype=float)
        return mark_fixations(none.astype({"trial": str}), recording.screen, FixationSettings())
    return find_fixations(recording, recording.screen, tables.config.fixations)


def _rejected(tables: RecordingTables) -> pd.DataFrame:
    detected = tables["detected"]
    return detected[~detected["accepted"]].reset_index(drop=True)


def _fixations(tables: RecordingTables) -> pd.DataFrame:
    detected, recording = tables["detected"], tables.recording
    place = partial(_placed, recording=recording, config=tables.config)
    fixations = uncorrected(place(detected[detected["accepted"]].reset_index(drop=True)))
    if own := STAGES["fixations"].own(tables.corrections):
        return correct_fixations(fixations, own, detected, recording.words, place)
    return fixations


def _placed(accepted: pd.DataFrame, recording: Recording, config: Config) -> pd.DataFrame:
    if len(recording.words) and recording.words["left"].isna().all() and AREA not in accepted:
        raise InputError(
            "The words have no boxes, and the fixations name no interest areas, so none can be put "
            "on a word. Export IA_LEFT, IA_TOP, IA_RIGHT and IA_BOTTOM with the interest areas, or "
            "CURRENT_FIX_INTEREST_AREA_ID with the fixations."
        )
    on_target = _on_drift_target(accepted, recording)
    if not on_target.any():
        return assign_words(accepted, recording.words, config.lines)
    placed = assign_words(accepted[~on_target], recording.words, config.lines)
    return accepted.join(placed.drop(columns=accepted.columns).set_axis(accepted.index[~on_target]))


def _on_drift_target(fixations: pd.DataFrame, recording: Recording) -> pd.Series:
    """Which fixations were under way as the text replaced the runner's drift target.

    The target lies near the first line, which would else seem to be read in every trial.
    """
    trials = recording.trials
    if recording.format != RECORDED_FORMAT or not {"drift_deg", "start_ms"} <= set(trials):
        return pd.Series(False, fixations.index)
    onsets_ms = trials[trials["drift_deg"].notna()].set_index("trial")["start_ms"].astype(float)
    # With no fixation at all, mapping would keep the type of the trials' names.
    shown_ms = fixations["trial"].map(onsets_ms).astype(float)
    return fixations["start_ms"] < shown_ms + QUICKEST_SACCADE_MS


def _sharing(tables: RecordingTables) -> pd.DataFrame:
    samples, shifts = tables.recording.samples, shifts_by_trial(tables["fixations"])
    return tables.measured(partial(share_gaze, samples=samples, shifts=shifts))


def _marked(measure: Callable[[Scanpaths], pd.DataFrame], tables: RecordingTables) -> pd.DataFrame:
    """Measure, and mark the rows of the trials whose gaze cannot be put on words."""
    if (table := tables.measured(measure)).empty:
        return table
    sharing = tables["sharing"]
    return table.assign(unreliable=table["trial"].isin(sharing["trial"][sharing["noisy"]]))


def _words(tables: RecordingTables) -> pd.DataFrame:
    return with_frequencies(_marked(measure_words, tables), tables.config.language)


def _sentences(tables: RecordingTables) -> pd.DataFrame:
    if (sentences := _marked(measure_sentences, tables)).empty:
        return sentences
    names = further_columns(tables.recording.words)
    if tables.recording.format != RECORDED_FORMAT:
        # An imported table's own columns describe words, and a sheet's describe sentences.
        of_sentences = (*LABEL_COLUMNS, *sentence_columns(tables.recording))
        names = [name for name in names if name in of_sentences]
    return with_variables(sentences, tables.scanpaths.text.table, names)


def _screens(tables: RecordingTables) -> pd.DataFrame:
    return tables.measured(partial(measure_screens, settings=tables.config.measures))


def _visits(tables: RecordingTables) -> pd.DataFrame:
    words, samples = tables.recording.words, tables.recording.samples
    if words.empty or not any(name.endswith("pupil") for name in samples):
        return tables.measured(measure_visits)
    fixations, pieces = shifted(tables["fixations"]), []
    for trials in _batches(list(words["trial"].unique()), samples):
        shown, paths = words[words["trial"].isin(trials)], tables.scanpaths
        if len(shown) < len(words):
            own = fixations[fixations["trial"].isin(trials)]
            paths = annotate(own, shown, tables.config.measures)
        pieces.append(measure_visits(paths, _pupil(samples, trials)))
    return pd.concat([each for each in pieces if len(each)] or pieces[:1], ignore_index=True)


def _batches(trials: list[str], samples: pd.DataFrame) -> Iterator[list[str]]:
    """Yield a few trials at a time: pupil features take several times their samples' memory."""
    counts = samples["trial"].value_counts().reindex(trials, fill_value=0)
    for _, batch in counts.groupby(counts.cumsum() // _SAMPLES_AT_ONCE):
        yield list(batch.index)


def _pupil(samples: pd.DataFrame, trials: list[str]) -> pd.DataFrame:
    is_wanted = samples["trial"].isin(trials).to_numpy()
    # A slice copies nothing.
    span = samples.iloc[is_wanted.argmax() : len(samples) - is_wanted[::-1].argmax()]
    return combine_eyes(span if is_wanted.any() else span[:0])[["trial", "time_ms", "pupil"]]


def _trials(tables: RecordingTables) -> pd.DataFrame:
    trials = trials_table(tables.recording, tables["quality"], tables["fixations"])
    if not (own := STAGES["trials"].own(tables.corrections)):
        return trials
    reasons = exclusion_reasons(check_corrections(own, tables["detected"], tables.recording.words))
    return trials.assign(excluded_by_reviewer=trials["trial"].map(reasons).astype("string"))


_SIGNAL = ("samples", "fixations", "blinks", "blocks", "screen")
_MARKED = ("fixations", "sharing")

STAGES = {
    "quality": AnalysisStage(_quality, reads=_SIGNAL),
    "detected": AnalysisStage(_detected, reads=_SIGNAL, settings=("fixations",)),
    "rejected_fixations": AnalysisStage(_rejected, follows=("detected",)),
    "fixations": AnalysisStage(
        _fixations,
        ("words",),
        ("lines",),
        follows=("detected",),
        reads_if_recorded=("trials",),
        corrected_by=("move", "shift", "discard"),
    ),
    "sharing": AnalysisStage(_sharing, ("words", "samples"), ("measures",), ("fixations",)),
    "words": AnalysisStage(_words, ("words",), ("measures", "language"), _MARKED),
    "regions": AnalysisStage(partial(_marked, measure_regions), ("words",), ("measures",), _MARKED),
    "sentences": AnalysisStage(_sentences, ("words",), ("measures",), _MARKED),
    "screens": AnalysisStage(_screens, ("words",), ("measures",), ("fixations",)),
    "visits": AnalysisStage(_visits, ("words", "samples"), ("measures",), ("fixations",)),
    "trials": AnalysisStage(
        _trials,
        ("words", "trials", "fixations"),
        ("correct_column",),
        follows=("quality", "detected", "fixations"),
        corrected_by=("exclude",),
    ),
}
