"""Invented gaze, in which relevant sentences draw longer and more visits."""

from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.features import POSITION_NAMES, VISIT_FEATURE_NAMES, VISIT_FEATURES
from relgaze.data.pascal.columns import COLUMNS
from relgaze.data.sequences import SequenceBatch

SCREEN = "IIIIIRRRRC"
FLAGS = ("in_first_sentence_pass", "in_second_sentence_pass", "regression_from_next_word")


def invented_visits(n_participants=4, n_items=10, labels=SCREEN, seed=0):
    """A visits table in which everyone reads the same screens, with a line for each label."""
    rng = np.random.default_rng(seed)
    screens = [
        (rng.permutation(list(labels)), rng.integers(3, 12, len(labels))) for _ in range(n_items)
    ]
    classes = list(dict.fromkeys(labels))
    rows = []
    for trial in range(n_participants * n_items):
        participant, item = divmod(trial, n_items)
        for line, (label, length) in enumerate(zip(*screens[item], strict=True), start=1):
            interest = classes.index(label)
            who = (str(participant + 1), str(item + 1), str(trial + 1), line, line, str(label))
            for word in rng.integers(1, length + 1, 1 + rng.poisson(1 + interest)):
                rows.append((*who, word, length, interest))
    table = pd.DataFrame(
        rows,
        columns=[
            *("participant", "item", "trial", "sentence", "line", "label"),
            *(*POSITION_NAMES, "interest"),
        ],
    )
    interest = table.pop("interest").to_numpy()
    for name in VISIT_FEATURE_NAMES:
        if name in FLAGS:
            table[name] = rng.integers(0, 2, len(table)).astype(float)
        elif name.endswith("_count"):
            table[name] = 1.0 + rng.poisson(0.5, len(table))
        elif name.startswith("pupil"):
            table[name] = rng.normal(0, 0.3, len(table)).round(4)
        else:
            table[name] = rng.lognormal(5 + 0.1 * interest, 0.4).round()
    trial_ms = table.groupby("trial")["visit_ms"].transform("sum")
    table["trial_time_share"] = (table["visit_ms"] / trial_ms).round(4)
    return table


def as_batch(visits):
    batch = SequenceBatch.from_table(visits, VISIT_FEATURE_NAMES + POSITION_NAMES)
    return with_texts(batch)


def with_texts(batch):
    """The batch with a prompt, of whose words each sentence repeats one, by its line."""
    texts = batch.index["line"].map(lambda line: ["which", "animal", "sleeps", "most"][line % 4])
    return replace(batch, index=batch.index.assign(text=texts, prompt="Which animal sleeps most?"))


def invented_batch(**design):
    return as_batch(invented_visits(**design))


def emptied(batch, which):
    """The batch with no visit to the sequences in a mask, as if their gaze were too noisy."""
    kept = batch.take(~which)
    offsets = np.cumsum([0, *(batch.lengths * ~which)])
    return replace(batch, values=kept.values, steps=kept.steps, offsets=offsets)


def write_pascal(visits, path):
    """Write visits, labelled I, R and C or not at all, as the challenge's CSV."""
    table = visits.rename(columns={each.name: each.pascal_name for each in VISIT_FEATURES}).assign(
        lineNo=np.arange(len(visits)) + 1,
        assgNo=visits["trial"],
        nWordsInTitle=visits["sentence_length"],
        titleNo=visits["sentence"],
        wordNo=visits["word_in_sentence"],
        label=visits["label"].map({"I": "0", "R": "1", "C": "2"}),
    )
    table[[column.name for column in COLUMNS]].to_csv(path, index=False)
    return path
