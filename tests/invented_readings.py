"""Invented recordings of reading, whose fixations are known, and studies that hold them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import Store

SCREEN = Screen(size_px=(1280, 1024), size_cm=(38, 30.4), distance_cm=65)
LINES, WORDS_IN_LINE = 3, 4
WORDS = LINES * WORDS_IN_LINE
FIXATION_MS = {"I": 160, "R": 320}
AWKWARD_TEXTS = [
    *("=1+1", "007", "NA", "TRUE", "1e5", "<script>", "#N/A", "'=1", "-", "-1", "@a", "'tis"),
    *("a\x01\x1bb", "a\rb", "a\nb", "\tb", " a ", '"a",b', 'a\\"', "_x0041_"),
    *("שלום", "日本語", "Ääni", "🙂"),
]


def screen_words(trial, item):
    """Three labelled lines, of which the item's number says which is relevant."""
    line, place = np.divmod(np.arange(WORDS), WORDS_IN_LINE)
    return pd.DataFrame(
        {
            "trial": trial,
            "word": np.arange(WORDS) + 1,
            "text": [f"item{item}w{number}" for number in range(WORDS)],
            "left": 100.0 + 150 * place,
            "top": 100.0 + 100 * line,
            "right": 250.0 + 150 * place,
            "bottom": 200.0 + 100 * line,
            "line": line + 1,
            "sentence": line + 1,
            "label": np.where(line == item % LINES, "R", "I"),
        }
    )


def reading(seed=0, trials=("1", "2"), **trial_columns):
    """At 250 Hz, one fixation on each word in turn: longer ones on the relevant line."""
    rng = np.random.default_rng(seed)
    words = pd.concat([screen_words(name, at) for at, name in enumerate(trials)], ignore_index=True)
    lengths = words["label"].map(FIXATION_MS).to_numpy() // 4 + rng.integers(0, 5, len(words))
    looked_at = words.iloc[np.repeat(words.index, lengths)]
    n = len(looked_at)
    samples = pd.DataFrame(
        {
            "time_ms": 4.0 * np.arange(n),
            "trial": pd.Categorical(looked_at["trial"], categories=list(trials)),
            "x": (looked_at["left"].to_numpy() + rng.normal(75, 0.5, n)).round(1),
            "y": (looked_at["top"].to_numpy() + rng.normal(50, 0.5, n)).round(1),
            "pupil": rng.normal(1000, 5, n).round(),
        }
    )
    table = pd.DataFrame({"trial": list(trials), **trial_columns})
    return Recording("invented", samples=samples, words=words, trials=table, screen=SCREEN)


def awkward_reading():
    """Its words are those that spreadsheets and CSV readers take for something else."""
    recording = reading()
    return replace(recording, words=recording.words.assign(text=AWKWARD_TEXTS))


def add_session(study, participant, recording, source="tobii", task="question"):
    store = Store(study, create=True)
    part = store.files.write(recording)
    with store.writing() as writer:
        session = writer.begin(participant, source=source, task=task)
        writer.append(session, part)
        writer.set_status(session, "complete")
    return part


def result(study, name):
    text = dict.fromkeys(["participant", "item", "trial", "label"], str)
    return pd.read_csv(study / "results" / f"{name}.csv", dtype=text)
