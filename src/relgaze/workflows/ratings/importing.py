"""Add a table of ratings to a study, or correct one that it has."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from relgaze.data.files import text_name
from relgaze.data.ratings import read_rating_rows, without_repeats
from relgaze.data.store import Store
from relgaze.data.store.digests import digest_of
from relgaze.data.store.rating_imports import ImportWriter, RatingImport
from relgaze.errors import InputError, warn
from relgaze.workflows.config import load_config
from relgaze.workflows.ratings.collected import some_of
from relgaze.workflows.ratings.titles import title_ids, titles_if_any

# The top quarter: 4 of 1 to 5, and 8 of 0 to 10.
_LIKED_FROM_SHARE = 0.75
_PAIR = ["user", "item"]


@dataclass(frozen=True)
class ImportedRatings:
    """What the study now holds under `name`, and how many of its items are not titles."""

    name: str
    status: Literal["imported", "replaced", "unchanged"]
    ratings: int
    users: int
    items: int
    other_items: int
    liked: int
    liked_from: float


def import_ratings(
    path: Path,
    study: Path,
    *,
    liked_from: float | None = None,
    scale: tuple[float, float] | None = None,
    name: str | None = None,
) -> ImportedRatings:
    """Store a table's ratings, all or none, in place of the table of the same name.

    Args:
        liked_from: the lowest rating that is liked. By default as when the table was last
            imported, or else 1 for ratings of 0 and 1, and the top quarter of any other scale.
        name: what the study calls the table, by default the file's name.
    """
    titles = titles_if_any(study)
    with load_config(study).decoding():
        table = read_rating_rows(path, scale)
    items, is_other = _as_texts(path, table.rows["item"], titles)
    ratings = without_repeats(replace(table, rows=table.rows.assign(item=items)))
    digest = digest_of(sorted(ratings[[*_PAIR, "rating"]].to_numpy().tolist()))
    if liked_from is not None:
        _check_liked_from(liked_from, scale)
    called = name or text_name(path)

    with Store(study, create=True).rating_imports.writing() as writer:
        tables = writer.tables()
        earlier = next((each for each in tables if each.name == called), None)
        if not (name or earlier):
            earlier = next((each for each in tables if each.digest == digest), None)
        if liked_from is None:
            liked_from = _default_liked_from(path, ratings["rating"], scale, earlier)
        called = earlier.name if earlier else called
        is_same = earlier and (earlier.digest, earlier.liked_from) == (digest, liked_from)
        if not is_same:
            _make_room(writer, path, ratings, earlier, is_named=bool(name))
            writer.add(called, digest, liked_from, ratings)

    liked = int((ratings["rating"] >= liked_from).sum())
    if liked in (0, len(ratings)):
        warn(
            f"{'Every' if liked else 'No'} rating in {path} counts as liked, from {liked_from:g}. "
            "A model needs both kinds: check --liked-from."
        )
    return ImportedRatings(
        name=called,
        status="unchanged" if is_same else "replaced" if earlier else "imported",
        ratings=len(ratings),
        users=ratings["user"].nunique(),
        items=ratings["item"].nunique(),
        other_items=items[is_other].nunique(),
        liked=liked,
        liked_from=liked_from,
    )


def _as_texts(path: Path, items: pd.Series, titles: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The items with each title as its text, which outlasts its number, and which are no title."""
    is_id = items.isin(titles["item"])
    by_text = title_ids(items, titles)
    if len(both := items[is_id & by_text.notna() & (by_text != items)]):
        warn(
            f"{path}: {some_of(list(both.unique()))} is the id of one title and the text of "
            "another, and was taken as the id. To rate the other, give its id."
        )
    texts = items.where(is_id, by_text).map(titles.set_index("item")["text"])
    is_other = texts.isna()
    if others := list(items[is_other].unique()):
        by_id = items[is_id].nunique()
        doubt = f" {by_id:,} were taken for titles by their ids: if they are not, rename them."
        warn(
            f"{len(others):,} of {items.nunique():,} items in {path} are neither the id nor the "
            f"text of a title, and are kept as they are: {some_of(others)}.{doubt * bool(by_id)}"
        )
    return items.where(is_other, texts), is_other


def _check_liked_from(liked_from: float, scale: tuple[float, float] | None) -> None:
    if not math.isfinite(liked_from) or (scale and not scale[0] < liked_from <= scale[1]):
        raise InputError(
            f"--liked-from {liked_from:g} does not divide the scale. Give the lowest rating that "
            "counts as liked."
        )


def _default_liked_from(
    path: Path, ratings: pd.Series, scale: tuple[float, float] | None, earlier: RatingImport | None
) -> float:
    is_binary = scale in (None, (0, 1)) and ratings.isin((0, 1)).all()
    if is_binary:
        return 1.0
    low, high = scale or (ratings.min(), ratings.max())
    if earlier and low < earlier.liked_from <= high:
        warn(
            f"Ratings of {earlier.liked_from:g} or more count as liked, as when {earlier.name} "
            "was last imported. To change that, add --liked-from N."
        )
        return earlier.liked_from
    if low == high:
        raise InputError(
            f"Every rating in {path} is {low:g}, which does not show its scale. Give the lowest "
            "rating that counts as liked, with --liked-from N."
        )
    liked_from = float(low + _LIKED_FROM_SHARE * (high - low))
    warn(
        f"The ratings in {path} run from {low:g} to {high:g}, and those of {liked_from:g} or more "
        "were taken as liked. To change that, import it again with --liked-from N."
    )
    return liked_from


def _make_room(
    writer: ImportWriter,
    path: Path,
    ratings: pd.DataFrame,
    earlier: RatingImport | None,
    is_named: bool,
) -> None:
    """Remove the table that `ratings` corrects, and tell what else they outrank."""
    stored = writer.ratings()
    if earlier:
        is_earlier = stored["table"] == earlier.name
        # Each rater's file may well be called ratings.csv.
        if not (is_named or stored["user"][is_earlier].isin(ratings["user"]).any()):
            raise InputError(
                f"{path} has the name of a table that was imported before, but none of its users. "
                f"To add it, give it another name with --name. To replace that table, add --name "
                f'"{earlier.name}".'
            )
        if n_lost := int((is_earlier & ~_is_among(stored, ratings)).sum()):
            warn(
                f"Removed {n_lost:,} rating(s) of the earlier {earlier.name}, which {path} lacks. "
                "To have both tables, import the earlier file again with another --name."
            )
        writer.remove(earlier)
        stored = stored[~is_earlier]
    if len(outranked := stored[_is_among(stored, ratings)]):
        warn(
            f"{path} outranks {len(outranked):,} rating(s) by the same users of the same items, in "
            f"{some_of(list(outranked['table'].unique()))}. That table's other ratings stay."
        )


def _is_among(rows: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    pairs = pd.MultiIndex.from_frame(rows[_PAIR])
    return pd.Series(pairs.isin(pd.MultiIndex.from_frame(others[_PAIR])), rows.index)
