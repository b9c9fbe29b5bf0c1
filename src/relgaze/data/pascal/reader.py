"""Read the challenge's table as visits to words."""

from pathlib import Path

import pandas as pd

from relgaze.data.features import VISIT_FEATURES
from relgaze.data.limits import MAX_PASCAL_BYTES
from relgaze.data.pascal.checks import LABELS, checked_rows
from relgaze.data.pascal.columns import COLUMNS, find_pascal_layout, warn_of_misnamed_labels
from relgaze.data.pascal.recovery import recover_design
from relgaze.data.text import read_head, read_table

# The challenge writes 0 where there was no fixation before or after. Other zeros are real.
_ZERO_IS_MISSING = ("prevFixDur", "nextFixDur", "firstSaccLen", "lastSaccLen", "prevFixPos")


def read_pascal(path: Path | str) -> pd.DataFrame:
    """Read a PASCAL challenge table, or a part of one, from .dat, CSV or ARFF, gzipped or not.

    Args:
        path: the file.

    Returns:
        One row for each visit to a word, in time order, with `INDEX_COLUMNS`, `POSITION_NAMES`
        and `VISIT_FEATURE_NAMES`. `trial` is assgNo, as text; `sentence` and `line` are titleNo.
        `participant` and `item` are recovered from the data, and missing where that is unsure.

    Raises:
        InputError: the file is no such table, or is damaged.

    Example:
        >>> sorted(set(read_pascal("new.dat")["label"]))
        ['C', 'I', 'R']
    """
    path = Path(path)
    layout = find_pascal_layout(path, read_head(path))
    table = read_table(path, COLUMNS, layout=layout, keep_others=False, max_bytes=MAX_PASCAL_BYTES)
    warn_of_misnamed_labels(path, layout)
    rows = checked_rows(table).sort_values("lineNo", ignore_index=True)
    for column in _ZERO_IS_MISSING:
        rows[column] = rows[column].mask(rows[column] == 0)

    trials, lines = rows["assgNo"].astype("int64"), rows["titleNo"].astype("int64")
    sentences = pd.DataFrame(
        {
            "trial": trials,
            "line": lines,
            "sentence_length": rows["nWordsInTitle"],
            "label": rows["label"],
        }
    )
    design = recover_design(sentences.drop_duplicates(["trial", "line"]))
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
