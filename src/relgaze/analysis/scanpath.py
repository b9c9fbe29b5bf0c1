"""Features of each fixation, and sequences of fixations or visits for the models."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from relgaze.analysis.batches import SENTENCE, TRIAL, build_batch, sentences_shown, with_text
from relgaze.analysis.measures.annotation import Scanpaths, measured
from relgaze.analysis.measures.columns import amounts
from relgaze.analysis.measures.groups import look_up, running_count
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.measures.text import describe_text
from relgaze.analysis.separating import by_participant, shares_trial_names
from relgaze.analysis.sharing.sentences import describe_sentences
from relgaze.data.features import (
    FIXATION_FEATURE_NAMES,
    POSITION_NAMES,
    SCREEN_MEASURES,
    VISIT_FEATURE_NAMES,
)
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError, unknown_choice


def fixation_features(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: MeasureSettings | None = None
) -> pd.DataFrame:
    """Return a row for each fixation of a trial that has words, by trial and then in time order.

    `fixations` is as from `assign_words`. The columns are `trial, sentence, line, label, word,
    start_ms` and FIXATION_FEATURE_NAMES, after `participant` and `item` if `words` has them. A
    fixation on no word keeps its row. No feature looks ahead in time.

    Args:
        settings: how the text is understood. By default, as in a new config.yaml.

    Example:
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> features = fixation_features(trial.fixations, trial.words)
        >>> len(features) == len(trial.fixations)
        True
    """
    return measured(_measure_fixations, fixations, words, settings)


def _measure_fixations(paths: Scanpaths) -> pd.DataFrame:
    text = paths.text
    design = [name for name in ("participant", "item") if name in text.table]
    screens = text.table[[*design, "trial"]].iloc[paths.of_screen(np.arange(len(text)))]
    sentences = text.sentence_table[["sentence", "line", "label"]].reindex(paths.sentence)
    keys = pd.concat([part.reset_index(drop=True) for part in (screens, sentences)], axis=1)

    forward, down = paths.forward_px, paths.saccade_y
    angle = amounts(np.degrees(np.arctan2(-down, forward)), paths.saccade_px > 0)
    on_word = paths.word >= 0
    fixations_on_word = running_count(on_word, paths.word)
    return keys.assign(
        word=pd.array(look_up(text.number, paths.word), dtype="Int64"),
        start_ms=paths.start_ms,
        fixation_ms=paths.duration_ms,
        saccade_px=paths.saccade_px,
        saccade_letters=paths.saccade_px / paths.of_screen(text.letter_px),
        saccade_angle_deg=angle,
        # Quadrants, from 0: forward, up, backward, down.
        saccade_direction=np.floor(angle / 90 + 0.5) % 4,
        word_seen_before=amounts((fixations_on_word > 1).astype(float), on_word),
        sentence_seen_before=amounts((paths.pass_number > 1).astype(float), paths.sentence >= 0),
    )


def sequence_batch(
    features: pd.DataFrame,
    trials: pd.DataFrame | None = None,
    unit: Literal["sentence", "trial"] = "sentence",
    *,
    words: pd.DataFrame | None = None,
) -> SequenceBatch:
    """Make sequences from the table of `visit_features` or of `fixation_features`.

    Args:
        trials: `trial [, participant, item, label, prompt]`. Its label belongs to the whole
            screen, and goes to the sentences that have none of their own.
        unit: a sequence holds a sentence's rows, or all of a trial's. A whole trial has `sentence`
            and `line` 1. If `trials` gives it no label, it has the one that its rows share, if any.
            It keeps the columns of `screen_measures`, if they were merged into `features`.
        words: the table that `features` was made from. It tells models of each sentence's text and
            place, and of the sentences that were not read, as a study does.

    Example:
        >>> from relgaze.analysis.visits import visit_features
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> batch = sequence_batch(visit_features(trial.fixations, trial.words))
        >>> len(batch) == int(trial.sentences["fixated"].sum())
        True
    """
    if unit not in ("sentence", "trial"):
        raise unknown_choice("unit", unit, ("sentence", "trial"))
    by_visit = VISIT_FEATURE_NAMES + POSITION_NAMES
    names = by_visit if "visit_ms" in features else FIXATION_FEATURE_NAMES
    design = _design(features, trials)
    # Missing values would not match each other as keys.
    table = features.assign(participant=design["participant"].fillna(""), item=design["item"])
    table = with_text(table.assign(screen_label=design["label"], prompt=design["prompt"]))
    if unit == "sentence":
        table = table[table["sentence"].notna()]
    else:
        names = (*names, *(name for name in SCREEN_MEASURES if name in features))
        labels = table.groupby(TRIAL, sort=False)["label"]
        shared = labels.transform("first").astype(object).where(labels.transform("nunique") == 1)
        table["screen_label"] = table["screen_label"].where(design["label"].notna(), shared)
    of_trials = table.drop_duplicates(TRIAL)[[*TRIAL, "item", "screen_label", "prompt"]]
    # Like a noisy trial, a whole one is a sequence even if none of its gaze is on a sentence.
    shown = _sentences(table, words).assign(noisy=unit == "trial")
    sentences = sentences_shown(shown, of_trials, table)
    has_label = sentences["label"].notna()
    sentences["label"] = sentences["label"].where(has_label, sentences["screen_label"])
    is_whole = pd.Series(unit == "trial", sentences.index, dtype=bool)
    batch, _ = build_batch(sentences, table[[*SENTENCE, *names]], is_whole)
    index = with_text(batch.index.replace({"participant": {"": None}}))
    return replace(batch, index=index, whole_trials=unit == "trial")


def _sentences(features: pd.DataFrame, words: pd.DataFrame | None) -> pd.DataFrame:
    """Describe the sentences of the features' trials. Without `words`, only the read are known."""
    if words is None:
        read = features[[*SENTENCE, "line", "label"]].drop_duplicates(SENTENCE)
        return read.assign(sentence=read["sentence"].fillna(0), position=read["line"].fillna(0))

    def describe(own: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
        table = describe_sentences(describe_text(shown))
        table = with_text(table.drop(columns="participant", errors="ignore"))
        return own[TRIAL].drop_duplicates().merge(table, on="trial")

    return by_participant(describe, features, words)


def _design(features: pd.DataFrame, trials: pd.DataFrame | None) -> pd.DataFrame:
    """Give each row its participant and item, and the label and prompt of its whole screen."""
    columns = ["participant", "item", "label", "prompt"]
    own = features.drop(columns="label").reindex(columns=columns).astype(object)
    if trials is None or trials.empty:
        return own
    keys = ["trial"]
    if "participant" in features and "participant" in trials:
        keys = TRIAL if shares_trial_names(features) or shares_trial_names(trials) else keys
    names, wanted = (pd.MultiIndex.from_frame(x[keys].astype(str)) for x in (trials, features))
    if names.has_duplicates:
        raise InputError(
            f"The trials table has trial {names[names.duplicated()][0][-1]!r} twice. Give every "
            "trial its own name, or give the fixations a column 'participant'."
        )
    given = trials.set_axis(names).reindex(index=wanted, columns=columns)
    given = given.set_axis(features.index).astype(object)
    return given.where(given.notna(), own)
