"""From one recording to its tables, stage by stage. Nothing here reads or writes a file."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from relgaze.analysis.corrections import check_corrections, correct_fixations, shifted, uncorrected
from relgaze.analysis.fixations import FixationSettings, find_fixations, mark_fixations
from relgaze.analysis.gaze import combine_eyes
from relgaze.analysis.measures import MeasureSettings, sentence_measures, word_measures
from relgaze.analysis.quality import measure_quality
from relgaze.analysis.screens import screen_measures
from relgaze.analysis.sharing import shared_gaze
from relgaze.analysis.visits import visit_features
from relgaze.analysis.words import assign_words
from relgaze.data.corrections import Correction, Kind
from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.store.journal.entries import RECORDED_FORMAT
from relgaze.errors import InputWarning
from relgaze.workflows.analyzing.trials import exclusion_reasons, trials_table
from relgaze.workflows.config import Config

Tables = Mapping[str, pd.DataFrame]
"""A table for each stage, by its name. Each has `trial`, unless it is empty."""

_Measure = Callable[[pd.DataFrame, pd.DataFrame, MeasureSettings], pd.DataFrame]

# No saccade toward a new text lands sooner than this.
QUICKEST_SACCADE_MS = 80
_SAMPLES_AT_ONCE = 2**18


@dataclass(frozen=True)
class Stage:
    """One table, and everything that it depends on. It is made again only if one of those changes.

    Attributes:
        reads: tables of the recording, and "screen".
        reads_if_recorded: further tables, of a session that the runner recorded.
        settings: sections of the configuration.
        follows: earlier stages.
        corrected_by: the kinds of correction that `correct` applies to what `make` gives.
    """

    make: Callable[[Recording, Config, Tables], pd.DataFrame]
    reads: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    reads_if_recorded: tuple[str, ...] = ()
    corrected_by: tuple[Kind, ...] = ()
    correct: (
        Callable[[pd.DataFrame, Sequence[Correction], Recording, Config, Tables], pd.DataFrame]
        | None
    ) = None

    def own(self, corrections: Sequence[Correction]) -> list[Correction]:
        """Those that its table depends on."""
        return [each for each in corrections if each.kind in self.corrected_by]

    def run(
        self,
        recording: Recording,
        config: Config,
        tables: Tables,
        corrections: Sequence[Correction],
    ) -> pd.DataFrame:
        """Its table, with the corrections that are in force."""
        table = self.make(recording, config, tables)
        if self.correct and (own := self.own(corrections)):
            return self.correct(table, own, recording, config, tables)
        return table


def analyze_recording(recording: Recording, config: Config | None = None) -> Tables:
    """The tables that `relgaze analyze` makes of a session, for a recording held in memory."""
    config = config or Config()
    recording = as_analyzed(recording, config)
    tables: dict[str, pd.DataFrame] = {}
    for name, stage in STAGES.items():
        tables[name] = stage.make(recording, config, tables)
    return tables


def corrected_trial(
    recording: Recording, config: Config, detected: pd.DataFrame, corrections: Sequence[Correction]
) -> Tables:
    """The fixations, words and sentences of one trial, from its detected fixations."""
    tables = {"detected": detected}
    fixations = _automatic(recording, config, tables)
    tables["fixations"] = _corrected(fixations, corrections, recording, config, tables)
    measures = {
        name: _measured(measure, recording, config, tables)
        for name, measure in (("words", word_measures), ("sentences", sentence_measures))
    }
    return {"fixations": tables["fixations"], **measures}


def as_analyzed(recording: Recording, config: Config) -> Recording:
    """The recording as the stages take it. The settings complete what it knows of its screen."""
    if recording.format == RECORDED_FORMAT:
        recording = replace(recording, samples=_tracked_only(recording.samples))
    return replace(recording, screen=recording.screen.completed_by(config.screen))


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


def _quality(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    return measure_quality(recording, recording.screen)


def _detected(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    samples = recording.samples
    if recording.format == RECORDED_FORMAT and (samples.empty or samples["trial"].isna().all()):
        # It ended before any text was read, which its trials' statuses say.
        none = pd.DataFrame(columns=["trial", "start_ms", "end_ms", "x", "y"], dtype=float)
        return mark_fixations(none.astype({"trial": str}), recording.screen, FixationSettings())
    return find_fixations(recording, recording.screen, config.fixations)


def _fixations(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    if recording.words.empty and recording.format != RECORDED_FORMAT:
        warnings.warn(
            "There are no word boxes, so only fixations and quality were found. To add them, "
            "import the recording again with --words.",
            InputWarning,
            stacklevel=2,
        )
    return _automatic(recording, config, tables)


def _automatic(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    detected = tables["detected"]
    accepted = detected[detected["accepted"]].reset_index(drop=True)
    return uncorrected(_placed(accepted, recording, config))


def _corrected(
    fixations: pd.DataFrame,
    corrections: Sequence[Correction],
    recording: Recording,
    config: Config,
    tables: Tables,
) -> pd.DataFrame:
    place = partial(_placed, recording=recording, config=config)
    return correct_fixations(fixations, corrections, tables["detected"], recording.words, place)


def _placed(accepted: pd.DataFrame, recording: Recording, config: Config) -> pd.DataFrame:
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
    return fixations["start_ms"] < fixations["trial"].map(onsets_ms) + QUICKEST_SACCADE_MS


def _rejected(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    detected = tables["detected"]
    return detected[~detected["accepted"]].reset_index(drop=True)


def _measured(
    measure: _Measure, recording: Recording, config: Config, tables: Tables
) -> pd.DataFrame:
    if recording.words.empty:
        return pd.DataFrame()
    return measure(_on_text(tables, recording), recording.words, config.measures)


def _marked(
    measure: _Measure, recording: Recording, config: Config, tables: Tables
) -> pd.DataFrame:
    """Measure, and mark the rows of the trials whose gaze cannot be put on words."""
    if (table := _measured(measure, recording, config, tables)).empty:
        return table
    sharing = tables["sharing"]
    return table.assign(unreliable=table["trial"].isin(sharing["trial"][sharing["noisy"]]))


def _sharing(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    table = _measured(partial(shared_gaze, recording.samples), recording, config, tables)
    if len(table) and table["noisy"].any():
        warnings.warn(
            "Some gaze is too noisy to be put on words. Its word and sentence measures are marked "
            "in the column 'unreliable'. The default model uses it all the same, as shared among "
            "the sentences in sharing.csv.",
            InputWarning,
            stacklevel=2,
        )
    return table


def _visits(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    if recording.words.empty:
        return pd.DataFrame()
    fixations, words, samples = _on_text(tables, recording), recording.words, recording.samples
    if not any(name.endswith("pupil") for name in samples):
        return visit_features(fixations, words, None, config.measures)
    pieces = [
        visit_features(
            fixations[fixations["trial"].isin(trials)],
            words[words["trial"].isin(trials)],
            _pupil(samples, trials),
            config.measures,
        )
        for trials in _batches(list(words["trial"].unique()), samples)
    ]
    return pd.concat([each for each in pieces if len(each)] or pieces[:1], ignore_index=True)


def _batches(trials: list[str], samples: pd.DataFrame) -> Iterator[list[str]]:
    """A few trials at a time, since pupil features take several times their samples' memory."""
    counts = samples["trial"].value_counts().reindex(trials, fill_value=0)
    for _, batch in counts.groupby(counts.cumsum() // _SAMPLES_AT_ONCE):
        yield list(batch.index)


def _pupil(samples: pd.DataFrame, trials: list[str]) -> pd.DataFrame:
    is_wanted = samples["trial"].isin(trials).to_numpy()
    # A slice copies nothing.
    span = samples.iloc[is_wanted.argmax() : len(samples) - is_wanted[::-1].argmax()]
    return combine_eyes(span if is_wanted.any() else span[:0])[["trial", "time_ms", "pupil"]]


def _on_text(tables: Tables, recording: Recording) -> pd.DataFrame:
    """The fixations of the trials that have word boxes, after any shift."""
    fixations = shifted(tables["fixations"])
    return fixations[fixations["trial"].isin(recording.words["trial"].unique())]


def _trials(recording: Recording, config: Config, tables: Tables) -> pd.DataFrame:
    return trials_table(recording, tables["quality"], tables["fixations"])


def _excluded(
    trials: pd.DataFrame,
    corrections: Sequence[Correction],
    recording: Recording,
    config: Config,
    tables: Tables,
) -> pd.DataFrame:
    reasons = exclusion_reasons(check_corrections(corrections, tables["detected"], recording.words))
    return trials.assign(excluded_by_reviewer=trials["trial"].map(reasons).astype("string"))


_SIGNAL = ("samples", "fixations", "blinks", "blocks", "screen")
_MARKED = ("fixations", "sharing")

STAGES = {
    "quality": Stage(_quality, reads=_SIGNAL),
    "detected": Stage(_detected, reads=_SIGNAL, settings=("fixations",)),
    "rejected_fixations": Stage(_rejected, follows=("detected",)),
    "fixations": Stage(
        _fixations,
        ("words",),
        ("lines",),
        follows=("detected",),
        reads_if_recorded=("trials",),
        corrected_by=("move", "shift", "discard"),
        correct=_corrected,
    ),
    "sharing": Stage(_sharing, ("words", "samples"), ("measures",), follows=("fixations",)),
    "words": Stage(partial(_marked, word_measures), ("words",), ("measures",), _MARKED),
    "sentences": Stage(partial(_marked, sentence_measures), ("words",), ("measures",), _MARKED),
    "screens": Stage(
        partial(_measured, screen_measures), ("words",), ("measures",), ("fixations",)
    ),
    "visits": Stage(_visits, ("words", "samples"), ("measures",), follows=("fixations",)),
    "trials": Stage(
        _trials,
        ("words", "trials"),
        follows=("quality", "detected", "fixations"),
        corrected_by=("exclude",),
        correct=_excluded,
    ),
}
