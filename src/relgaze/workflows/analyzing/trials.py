"""The table with a row for each trial: its item, its status and its quality."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from relgaze.data.corrections import Correction
from relgaze.data.recording import Recording, is_fixated_only
from relgaze.data.store.digests import digest_of

_MEAN_OF_EYES = (
    *("duration_ms", "data_loss", "rms_s2s_px", "rms_s2s_deg"),
    *("sampling_rate_hz", "effective_rate_hz", "blinks"),
)


def trials_table(
    recording: Recording, quality: pd.DataFrame, fixations: pd.DataFrame
) -> pd.DataFrame:
    """`trial, item, status, label`, the eyes' mean quality, counts, and the rest as given."""
    known = (recording.trials, quality, fixations)
    names = list(dict.fromkeys(x for table in known if len(table) for x in table["trial"].unique()))
    index = pd.Index(names)
    given = recording.trials.set_index("trial") if len(recording.trials) else pd.DataFrame()
    given = given.reindex(index).drop(columns="participant", errors="ignore")

    def text(column: str) -> pd.Series:
        values = given.pop(column) if column in given else pd.Series(None, index, dtype=object)
        return values.astype("string")

    def counts(table: pd.DataFrame) -> pd.Series:
        found = Counter(table["trial"].to_numpy(object) if len(table) else ())
        return pd.Series([found[name] for name in names], index, "int64")

    partly_known = recording.words[is_fixated_only(recording.words)].get("trial", ())
    own = pd.DataFrame(
        {
            "item": text("item").fillna(pd.Series(screen_items(recording.words), dtype="string")),
            "status": text("status").str.strip().str.lower().fillna("complete"),
            "label": text("label"),
            **quality.groupby("trial")[list(_MEAN_OF_EYES)].mean().astype(float).reindex(index),
            "fixation_count": counts(fixations),
            "fixations_on_words": counts(fixations[fixations["word"].notna()]),
            "word_count": counts(recording.words).mask(index.isin(partly_known)),
            "excluded_by_reviewer": pd.Series(None, index, dtype="string"),
        },
        index=index,
    )
    given = given.rename(columns={name: f"given_{name}" for name in own})
    return pd.concat([own, given], axis=1).rename_axis("trial").reset_index()


def exclusion_reasons(corrections: Iterable[Correction]) -> dict[str, str]:
    """Return the reason for each trial that these checked corrections exclude."""
    reasons: dict[str, list[str]] = {}
    for each in corrections:
        if each.kind == "exclude" and not each.stale:
            reasons.setdefault(each.trial, []).append(each.why)
    return {
        trial: "; ".join(dict.fromkeys(filter(None, given))) or "no reason given"
        for trial, given in reasons.items()
    }


def screen_items(words: pd.DataFrame) -> dict[str, str]:
    """Return for each trial a name that every screen with the same words shares.

    Order and position are left out, since participants may see one item's sentences shuffled.
    Regions without words have only their boxes to go by.
    """
    # The words that one reader fixated do not tell which screen it was.
    words = words[~is_fixated_only(words)]
    if words.empty:
        return {}
    items = {}
    texts = words["text"].to_numpy(object, na_value="")
    boxes = words[["left", "top", "right", "bottom"]].astype(float).round().to_numpy()
    for trial, at in words.groupby("trial", sort=False, observed=True).indices.items():
        shown = " ".join(texts[at]).casefold().split()
        items[str(trial)] = f"screen-{digest_of(sorted(shown or boxes[at].tolist()))[:10]}"
    return items
