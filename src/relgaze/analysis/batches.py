"""The one builder of batches: from tables of sentences and of the gaze on them, to sequences."""

import numpy as np
import pandas as pd

from relgaze.data.features import BATCH_MEASURES, OWN_PREFIX
from relgaze.data.sequences import INDEX_COLUMNS, SequenceBatch

TRIAL = ["participant", "trial"]
SENTENCE = [*TRIAL, "sentence"]

_INDEX = [*INDEX_COLUMNS, "position", "text", "prompt", "group"]
_TEXT = ("participant", "item", "trial", "label", "screen_label", "text", "prompt", "group")
_OF_SHARING = (
    *(*SENTENCE, "line", "label", "position", "text", "layout", "line_count", "size", "noisy"),
    *("width_px", "shared_ms", "shared_ending_ms", "gaze_error_lines"),
)


def with_text(table: pd.DataFrame) -> pd.DataFrame:
    """Hold names and labels as objects with None for the missing, under pandas 2 and 3 alike."""
    texts = {name: table[name].astype(object) for name in _TEXT if name in table}
    return table.assign(**{name: each.where(each.notna(), None) for name, each in texts.items()})


def sentences_shown(
    sharing: pd.DataFrame, design: pd.DataFrame, rows: pd.DataFrame
) -> pd.DataFrame:
    """Describe each sentence of the trials that have gaze on the text, in the order of a batch.

    Args:
        sharing: as from `shared_gaze`, with `participant`. A column that it lacks is unknown.
        design: TRIAL, `item, screen_label [, prompt, group]` of each trial that is wanted.
        rows: SENTENCE of each visit or fixation.

    Returns:
        The sentences, with BATCH_MEASURES, `is_read`, and their trial's `number`.
    """
    table = with_text(sharing.reindex(columns=_OF_SHARING))
    table = table.merge(with_text(design), on=TRIAL).dropna(subset="sentence")
    is_visited = _keys(table, SENTENCE).isin(_keys(rows, SENTENCE))
    table["is_read"] = is_visited | table["noisy"].isin([True])
    table["number"] = table.groupby(TRIAL, sort=False).ngroup()
    table = table.sort_values(["number", "position"])
    size, by_trial = table["size"].astype(float), table["number"]
    sizes = size.groupby(by_trial)
    one_line = (table["layout"] == "list") & (table["line_count"] == 1) & table["text"].notna()
    in_list = one_line.groupby(by_trial).transform("all").astype(float)
    table = table.assign(
        log_size=np.log(size),
        place=(sizes.cumsum() - size / 2) / sizes.transform("sum"),
        in_list=in_list.where(table["layout"].notna()),
    )
    table = table[table["is_read"].groupby(by_trial).transform("any").astype(bool)]
    return table.astype({"is_read": bool}).sort_values(["number", "sentence"], ignore_index=True)


def build_batch(
    sentences: pd.DataFrame, rows: pd.DataFrame, is_whole: pd.Series
) -> tuple[SequenceBatch, pd.DataFrame]:
    """Return the sequences of the sentences that were read, and the index of the others.

    Args:
        sentences: as from `sentences_shown`.
        rows: SENTENCE and the features of each visit or fixation, in time order within a trial.
        is_whole: for each of `sentences`, whether its trial is to be one sequence.
    """
    if is_whole.any():
        in_whole = _keys(rows, TRIAL).isin(_keys(sentences[is_whole], TRIAL))
        rows = rows.assign(sentence=rows["sentence"].mask(in_whole, 1))
        sentences = pd.concat([sentences[~is_whole], _as_one(sentences[is_whole])]).sort_index()
    read = sentences[sentences["is_read"]]
    index = _index(read)
    owners = _keys(index, SENTENCE).get_indexer(_keys(rows, SENTENCE))
    order = np.argsort(owners, kind="stable")[np.count_nonzero(owners < 0) :]
    values = rows.drop(columns=SENTENCE)
    batch = SequenceBatch(
        values=values.to_numpy(np.float64, na_value=np.nan)[order],
        offsets=np.searchsorted(owners[order], np.arange(len(index) + 1)),
        feature_names=tuple(values),
        steps=rows.groupby(TRIAL).cumcount().to_numpy(np.int64)[order],
        index=index,
        whole_trials=bool(is_whole.any() and is_whole.all()),
        measures=read[[*BATCH_MEASURES, *_own(read)]].astype(float).reset_index(drop=True),
    )
    return batch, _index(sentences[~sentences["is_read"]])


def _keys(table: pd.DataFrame, columns: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[columns])


def _own(sentences: pd.DataFrame) -> list[str]:
    return [name for name in sentences if name.startswith(OWN_PREFIX)]


def _as_one(sentences: pd.DataFrame) -> pd.DataFrame:
    """Make each trial's sentences one, which bears the label of the screen."""
    trials = sentences.groupby("number")
    summed = trials[["size", "width_px", "shared_ms", "shared_ending_ms"]].transform(
        "sum", min_count=1
    )
    texts = trials["text"].transform(lambda each: " ".join(each.dropna()) or None)
    whole = sentences.assign(**summed, **trials[_own(sentences)].transform("mean"), text=texts)
    whole = whole.drop_duplicates("number")
    return whole.assign(
        **dict.fromkeys(("sentence", "line", "position"), 1),
        label=whole["screen_label"],
        log_size=np.log(whole["size"].astype(float)),
        place=0.5,
        in_list=0.0,
        is_read=True,
    )


def _index(sentences: pd.DataFrame) -> pd.DataFrame:
    index = sentences.filter(_INDEX).assign(line=sentences["line"].fillna(0))
    numbers = dict.fromkeys(("sentence", "line", "position"), "int64")
    return with_text(index.astype(numbers)).reset_index(drop=True)
