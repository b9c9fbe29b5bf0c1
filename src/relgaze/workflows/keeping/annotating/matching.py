"""Which trials or words each row of a table of annotations is about."""

import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
import pandas as pd

from relgaze.data.store.annotations import as_text
from relgaze.errors import InputError
from relgaze.workflows.keeping.annotating.table import Annotations

# Names that no heading can have, since headings are trimmed.
LINE, PLACE, SCREEN, _RANK, _PHRASE = " line", " place", " screen", " rank", " phrase"


def matches(annotations: Annotations, shown: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each match: the LINE in the table, and the PLACE in `shown`.

    A `text` matches a word or a run of words, whatever their letter case and the punctuation
    around them. Of several that match one word, the longest wins, and then the closest in spelling.

    Args:
        shown: the study's trials, or its words in reading order, with the keys and SCREEN, which
            numbers the trials.
    """
    keys = [name for name in annotations.keys if name != "text"]
    rows = annotations.rows[keys].assign(**{LINE: annotations.rows.index})
    places = pd.DataFrame({name: as_text(shown[name]) for name in keys}, index=shown.index)
    places[PLACE] = np.arange(len(shown))
    if "text" not in annotations.keys:
        return rows.merge(places, on=keys)[[LINE, PLACE]]

    wanted, spelt = annotations.rows["text"].fillna(""), shown["text"].fillna("").astype(object)
    fold = cache(_folded)
    rows[_PHRASE], folded = wanted.map(fold).astype(object), spelt.map(fold).astype(object)
    if "word" in keys:
        places[_PHRASE] = folded
    else:
        places = _in_phrases(places, folded, shown[SCREEN], set(rows[_PHRASE]))
    found = rows.merge(places, on=[*keys, _PHRASE])
    ours, theirs = spelt.to_numpy()[found[PLACE]], wanted.loc[found[LINE]].to_numpy()
    bare = cache(_bare)
    found[_RANK] = [
        3 * phrase.count(" ") + (one == other) + (bare(one) == bare(other))
        for phrase, one, other in zip(found[_PHRASE], ours, theirs, strict=True)
    ]
    return found[[LINE, PLACE, _RANK]]


def cells_by_place(
    annotations: Annotations, found: pd.DataFrame, names: list[str], what: str
) -> pd.DataFrame:
    """Return the columns `names` by PLACE, and refuse rows that give one cell different values."""
    places = pd.Index(np.unique(found[PLACE]))
    columns = {}
    for name in names:
        given = found.assign(value=annotations.rows[name].loc[found[LINE]].to_numpy())
        given = given.dropna(subset="value")
        if _RANK in given:
            given = given[given[_RANK] == given.groupby(PLACE)[_RANK].transform("max")]
        given = given.drop_duplicates([PLACE, "value"])
        if len(twice := given[given[PLACE].duplicated(keep=False)]):
            clash = twice[twice[PLACE] == twice[PLACE].iloc[0]].sort_values(LINE)
            (first, one), (second, other) = clash[[LINE, "value"]].to_numpy()[:2]
            raise InputError(
                f"{annotations.table.path}, {annotations.describe(second)}: {name} is {other!r}, "
                f"but line {first} gives the same {what} {one!r}. Remove one of the rows, or add "
                "a key that tells them apart. --by names the keys."
            )
        columns[name] = given.set_index(PLACE)["value"].astype(object).reindex(places)
    return pd.DataFrame(columns, index=places)


def _in_phrases(
    places: pd.DataFrame, folded: pd.Series, screens: pd.Series, phrases: set[str]
) -> pd.DataFrame:
    """Repeat each word's row for each of the phrases that it is part of."""
    beginnings = {
        phrase[:at] for phrase in phrases for at, letter in enumerate(phrase) if letter == " "
    }
    goes_on = dict.fromkeys(phrases, False) | dict.fromkeys(beginnings, True)
    words, owners = folded.tolist(), screens.tolist()
    found = [
        (at, phrase)
        for start in np.flatnonzero(folded.isin(goes_on)).tolist()
        for phrase, stop in _runs(words, owners, start, goes_on)
        if phrase in phrases
        for at in range(start, stop)
    ]
    rows = places.iloc[[at for at, _ in found]]
    return rows.assign(**{_PHRASE: np.array([phrase for _, phrase in found], dtype=object)})


def _runs(
    words: list[str], screens: list[int], start: int, goes_on: Mapping[str, bool]
) -> Iterator[tuple[str, int]]:
    """Yield ever longer runs from a word, and where each stops, while a phrase begins so."""
    run, stop = words[start], start + 1
    while run in goes_on:
        yield run, stop
        if not goes_on[run] or stop == len(words) or screens[stop] != screens[start]:
            return
        run, stop = f"{run} {words[stop]}", stop + 1


def _bare(word: str) -> str:
    """Take the punctuation from around a word, unless it has nothing else."""
    marks = "".join(each for each in word if unicodedata.category(each)[0] in "PZ")
    return word.strip(marks) or word


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("\u200b", " ")
    return " ".join(map(_bare, text.split()))
