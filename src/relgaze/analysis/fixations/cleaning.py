"""Merging and duration limits, which mark fixations and never delete them."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.analysis.fixations.scale import working_scale
from relgaze.analysis.fixations.scrolling import off_screen
from relgaze.analysis.fixations.settings import FixationSettings
from relgaze.data.recording import durations_ms, lacks_position
from relgaze.data.screen import Screen
from relgaze.data.scrolling import SCROLL, in_document

_FEWEST_TO_JUDGE_BY = 5
_NEARLY_ALL = 0.9
_REMEDIES = {
    "too short": "Check that the times are milliseconds and not seconds, and that the tracker's "
    "filter was not Raw. Or lower fixations.min_duration_ms.",
    "too long": "Check that the times are milliseconds, or raise fixations.max_duration_ms.",
    "no position": "Check that the file has positions in pixels, and try another fixations.eye.",
    "off screen": "Check screen.size_px, and that positions count from the screen's top left.",
}


def mark_fixations(
    fixations: pd.DataFrame, screen: Screen, settings: FixationSettings
) -> pd.DataFrame:
    """`fixations`, which are in time order, with `duration_ms`, `accepted` and `reason`.

    `reason` is empty, "merged", "too short", "too long", "no position", or "off screen" where
    the text scrolls. The parts of a merged fixation stay as they were, marked "merged", and the
    whole is a new row before them.
    Fixations that differ in `trial`, `block` or `run` (of data between holes) are never merged.
    """
    marked = fixations.reset_index(drop=True).assign(reason=None)
    if settings.merge_below_ms and len(marked):
        marked = _with_merges(marked, working_scale(screen), settings)
    duration = durations_ms(marked).round(6)
    faults = {
        "merged": marked["reason"].notna(),
        "no position": duration.isna() | lacks_position(marked),
        "too short": duration < settings.min_duration_ms,
        "too long": duration > (settings.max_duration_ms or math.inf),
        "off screen": off_screen(marked, screen),
    }
    fault = np.select(list(faults.values()), list(range(len(faults))), default=-1)
    return marked.drop(columns="reason").assign(
        duration_ms=duration,
        accepted=fault < 0,
        reason=pd.Series(np.array([*faults, None], dtype=object)[fault], dtype="string"),
    )


def nearly_all_rejected(marked: pd.DataFrame) -> str | None:
    """Say why and what mends it, if `mark_fixations` accepted hardly any of these fixations."""
    reasons = marked.get("reason", pd.Series(dtype="string")).dropna()
    counts = reasons[reasons.isin(_REMEDIES)].value_counts()
    n_rejected = counts.sum()
    if n_rejected < _FEWEST_TO_JUDGE_BY:
        return None
    total = n_rejected + marked["accepted"].sum()
    if n_rejected < _NEARLY_ALL * total:
        return None
    return (
        f"{n_rejected:,} of {total:,} fixations were rejected, mostly as '{counts.index[0]}'. "
        f"{_REMEDIES[counts.index[0]]}"
    )


def _with_merges(
    fixations: pd.DataFrame, scale: tuple[float, float], settings: FixationSettings
) -> pd.DataFrame:
    joined = _joins_previous(fixations, scale, settings)
    group = np.cumsum(~joined)
    is_part = np.bincount(group)[group] > 1
    parts, group = fixations[is_part], group[is_part]
    weight = (parts["end_ms"] - parts["start_ms"]).clip(lower=1e-9)
    means = parts.filter(["x", "y", SCROLL]).mul(weight, axis=0).groupby(group).sum()
    means = means.div(weight.groupby(group).sum(), axis=0)
    wholes = fixations[is_part & ~joined].assign(
        end_ms=parts["end_ms"].groupby(group).max().to_numpy(),
        **{name: means[name].to_numpy() for name in means.columns},
    )
    fixations.loc[is_part, "reason"] = "merged"
    return pd.concat([wholes, fixations]).sort_index(kind="stable").reset_index(drop=True)


def _joins_previous(
    fixations: pd.DataFrame, scale: tuple[float, float], settings: FixationSettings
) -> NDArray[np.bool_]:
    """Each short fixation joins the nearer of its neighbours, if that is near enough."""
    previous = fixations.shift()
    apart = np.hypot(*(in_document(fixations)[["x", "y"]].diff().to_numpy() / scale).T)
    near = (fixations["start_ms"] - previous["end_ms"]).between(-1e-6, settings.merge_within_ms)
    for name in {"trial", "block", "run"}.intersection(fixations.columns):
        near &= np.diff(pd.factorize(fixations[name])[0], prepend=-2) == 0
    to_previous = np.where(near & (apart <= settings.merge_within_deg), apart, np.inf)
    to_next = np.append(to_previous[1:], np.inf)

    short = (fixations["end_ms"] - fixations["start_ms"] < settings.merge_below_ms).to_numpy()
    joined = short & np.isfinite(to_previous) & (to_previous <= to_next)
    joined[1:] |= (short & (to_next < to_previous))[:-1]
    return joined
