"""The word measures for regions: runs of words that share a name in the column `region`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.analysis.measures.annotation import Scanpaths
from relgaze.analysis.measures.groups import Groups, changes, look_up, previous
from relgaze.analysis.measures.words import by_word


def measure_regions(paths: Scanpaths) -> pd.DataFrame:
    """Return a row for each region, measured as if it were one word among the others.

    The columns are `trial, region`, its first `word`, its `word_count`, and the word measures.
    Without regions the table is empty.
    """
    text = paths.text
    if "region" not in text.table:
        return pd.DataFrame()
    names = pd.factorize(text.table["region"].astype("string").str.strip().replace("", None))[0]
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
    keys = text.table[["trial", "region", "word"]].assign(word_count=np.bincount(run)[run])
    return keys.join(measures)[begins & (names >= 0)].reset_index(drop=True)
