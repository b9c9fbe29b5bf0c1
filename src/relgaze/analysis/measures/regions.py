"""The word measures for regions: runs of words that share a name in the column `region`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.analysis.measures.annotation import Scanpaths
from relgaze.analysis.measures.groups import Groups, changes, look_up, previous
from relgaze.analysis.measures.variables import further_columns
from relgaze.analysis.measures.words import by_word

_OF_FIRST_WORD = ["trial", "region", "word", "line", "sentence", "layout"]


def measure_regions(paths: Scanpaths) -> pd.DataFrame:
    """Return a row for each region, measured as if it were one word among the others.

    The columns are `trial, region`, its first `word` with that word's `line` and `sentence`, its
    `word_count` and `text`, the `label` and further columns that its words share, and the word
    measures. Without regions the table is empty.
    """
    text = paths.text
    if "region" not in text.table:
        return pd.DataFrame()
    regions = text.table["region"].astype("string").str.strip().replace("", None)
    names = pd.factorize(regions)[0]
    # A list's sentences are independent, so no region runs on from one to the next.
    begins = changes(names) | changes(text.trial) | (changes(text.sentence) & text.in_list)
    begins |= names < 0
    run = np.cumsum(begins) - 1
    first_word = np.flatnonzero(begins)[run]
    merged = replace(paths, word=look_up(first_word, paths.word, -1))
    measures = pd.DataFrame(by_word(merged))

    # Letters count from the region's start, and so only on its first line.
    entries = Groups(merged.word, len(text)).where(merged.in_first_pass)
    lands = entries.first(paths.line) == text.line
    launches = lands & (entries.first(previous(paths.line, paths.begins_trial)) == text.line)
    measures["landing_letters"] = measures["landing_letters"].where(lands)
    measures["launch_letters"] = measures["launch_letters"].where(launches)

    words = text.table.assign(region=regions, text=text.spelling)[names >= 0]
    runs = words.groupby(first_word[names >= 0])
    own = [name for name in ("label", *further_columns(words)) if name in words]
    own = [name for name in own if name not in (*measures, "word_count")]
    shared = runs[own].first().where(runs[own].nunique(dropna=False) == 1) if own else None
    table = words.loc[words.index.intersection(np.flatnonzero(begins)), _OF_FIRST_WORD].assign(
        word_count=runs.size(), text=runs["text"].agg(lambda each: " ".join(filter(None, each)))
    )
    return pd.concat([table, shared, measures.loc[table.index]], axis=1).reset_index(drop=True)
