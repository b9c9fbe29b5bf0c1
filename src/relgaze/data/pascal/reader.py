"""Read the challenge's table into visits to words."""

from pathlib import Path

import pandas as pd

from relgaze.data.features import VISIT_FEATURES
from relgaze.data.pascal.recovery import recover_design

LABELS = ("I", "R", "C")
ZERO_IS_NONE = ("prevFixDur", "nextFixDur", "firstSaccLen", "lastSaccLen", "prevFixPos")


def read_pascal(path: Path | str) -> pd.DataFrame:
    """One row for each visit to a word, in time order."""
    return _as_visits(pd.read_csv(path).sort_values("lineNo", ignore_index=True))


def _as_visits(rows: pd.DataFrame) -> pd.DataFrame:
    trials, lines = rows["assgNo"].astype("int64"), rows["titleNo"].astype("int64")
    sentences = pd.DataFrame(
        {"trial": trials, "line": lines, "sentence_length": rows["nWordsInTitle"]}
    ).assign(label=rows["label"])
    design = recover_design(sentences.drop_duplicates(["trial", "line"]))
    rows = rows.assign(**{name: rows[name].mask(rows[name] == 0) for name in ZERO_IS_NONE})
    return pd.DataFrame(
        {
            "participant": trials.map(design["participant"]),
            "item": trials.map(design["item"]),
            "trial": trials.astype(str),
            "sentence": lines,
            "line": lines,
            "label": rows["label"].map(dict(enumerate(LABELS))),
            "word_in_sentence": rows["wordNo"],
            "sentence_length": rows["nWordsInTitle"],
            **{feature.name: rows[feature.pascal_name] for feature in VISIT_FEATURES},
        }
    )
