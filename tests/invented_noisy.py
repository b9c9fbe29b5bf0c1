"""An invented study of paragraphs, read to answer a question, under a webcam's error."""

from pathlib import Path

import numpy as np
import pandas as pd

LINE_PX, WORD_PX, WORDS_A_LINE = 70, 100, 10


def paragraph(lengths):
    """Word boxes for sentences of those lengths, which flow on from line to line."""
    sentence = np.repeat(np.arange(len(lengths)) + 1, lengths)
    line, column = np.divmod(np.arange(len(sentence)), WORDS_A_LINE)
    left, top = 100 + WORD_PX * column, 80 + LINE_PX * line
    return pd.DataFrame(
        {
            "word": np.arange(len(sentence)) + 1,
            "text": [f"w{number}" for number in range(len(sentence))],
            **{"left": left, "top": top, "right": left + WORD_PX, "bottom": top + LINE_PX},
            **{"line": line + 1, "sentence": sentence},
        }
    )


def gaze_on(words, read, rng, noise_px=70.0, offset_px=0.0):
    """Samples at 25 Hz, with 240 ms on each word whose position in `words` is in `read`."""
    boxes = words.iloc[np.repeat(read, 6)]
    noise = rng.normal(0, noise_px, (2, len(boxes)))
    return pd.DataFrame(
        {
            "time_ms": 40.0 * np.arange(len(boxes)),
            "x": boxes["left"].to_numpy() + WORD_PX / 2 + noise[0],
            "y": boxes["top"].to_numpy() + LINE_PX / 2 + noise[1] + offset_px,
        }
    ).round(1)


def write_noisy_study(folder, readers=3, items=10, noise_px=70.0, stops=False, seed=0):
    """Each reader reads it all and then the answer again, or with `stops` stops after it.

    The words have a column `hint`, which is 1 in the answer, and `hint_text`, which is no number.
    """
    rng, parts = np.random.default_rng(seed), []
    for item in range(items):
        words = paragraph(rng.integers(12, 22, 4))
        is_answer = words["sentence"] == rng.integers(1, 5)
        words = words.assign(
            label=np.where(is_answer, "C", "I"), hint=1 * is_answer, hint_text="high"
        )
        answer = np.flatnonzero(is_answer)
        read = np.concatenate([np.arange(answer[-1] + 1 if stops else len(words)), answer])
        for reader in range(readers):
            trial = f"r{reader}-{item}"
            samples = gaze_on(words, read, rng, noise_px, rng.normal(0, noise_px / 2))
            facts = {"participant": f"r{reader}", "item": f"q{item}", "topic": f"t{item // 2}"}
            tables = samples, words, pd.DataFrame([facts])
            parts.append([table.assign(trial=trial) for table in tables])
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = [Path(folder) / f"{name}.csv" for name in ("samples", "words", "trials")]
    for path, tables in zip(paths, zip(*parts, strict=True), strict=True):
        pd.concat(tables).to_csv(path, index=False)
    return paths
