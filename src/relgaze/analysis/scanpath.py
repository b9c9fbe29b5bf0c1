"""Features of each fixation, and sequences of fixations or visits for the models."""

from typing import Literal

import numpy as np
import pandas as pd

from relgaze.analysis.measures.annotation import annotate
from relgaze.analysis.measures.columns import amounts
from relgaze.analysis.measures.groups import look_up, running_count
from relgaze.analysis.measures.settings import MeasureSettings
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
    """A row for each fixation of a trial that has words, by trial and then in time order.

    `fixations` is as from `assign_words`. The columns are `trial, sentence, line, label, word,
    start_ms` and FIXATION_FEATURE_NAMES, after `participant` and `item` if `words` has them. A
    fixation on no word keeps its row. No feature looks ahead in time.
    """
    paths = annotate(fixations, words, settings)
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
) -> SequenceBatch:
    """Sequences from the table of `visit_features` or of `fixation_features`.

    Args:
        trials: `trial [, participant, item, label]`. Its label belongs to the whole screen, and
            goes to the sentences that have none of their own.
        unit: a sequence holds a sentence's rows, or all of a trial's. A whole trial has `sentence`
            and `line` 1. If `trials` gives it no label, it has the one that its rows share, if any.
            It keeps the columns of `screen_measures`, if they were merged into `features`.
    """
    if unit not in ("sentence", "trial"):
        raise unknown_choice("unit", unit, ("sentence", "trial"))
    by_visit = VISIT_FEATURE_NAMES + POSITION_NAMES
    names = by_visit if "visit_ms" in features else FIXATION_FEATURE_NAMES
    design = _design(features, trials)
    table = features.assign(participant=design["participant"], item=design["item"])
    if unit == "sentence":
        label = table["label"].astype(object)
        table = table.assign(label=label.where(label.notna(), design["label"]))
        return SequenceBatch.from_table(table[table["sentence"].notna()], names)
    labels = table.groupby(["participant", "trial"], sort=False, dropna=False)["label"]
    shared = labels.transform("first").astype(object).where(labels.transform("nunique") == 1)
    label = design["label"].where(design["label"].notna(), shared)
    measures = [name for name in SCREEN_MEASURES if name in features]
    table = table.assign(sentence=1, line=1, label=label)
    return SequenceBatch.from_table(table, [*names, *measures], whole_trials=True)


def _design(features: pd.DataFrame, trials: pd.DataFrame | None) -> pd.DataFrame:
    """Each row's participant and item, and the label of its whole screen."""
    columns = ["participant", "item", "label"]
    own = features.drop(columns="label").reindex(columns=columns).astype(object)
    if trials is None or trials.empty:
        return own
    names = trials["trial"].astype(str)
    if names.duplicated().any():
        raise InputError(
            f"The trials table has trial {names[names.duplicated()].iloc[0]!r} twice. Give every "
            "trial its own name, or make one batch for each participant."
        )
    given = trials.set_axis(names).reindex(index=features["trial"], columns=columns)
    given = given.set_axis(features.index).astype(object)
    return given.where(given.notna(), own)
