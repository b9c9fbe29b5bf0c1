"""Which trials are unlike the rest of their study, and in what way."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from relgaze.analysis.corrections import shifted
from relgaze.analysis.descriptions import describe_trials
from relgaze.analysis.measures.groups import Groups
from relgaze.models.novelty import novelty
from relgaze.workflows.analyzing.excluding import measured_trials
from relgaze.workflows.analyzing.results import SessionResult
from relgaze.workflows.analyzing.selection import select_trials
from relgaze.workflows.analyzing.study import Analysis
from relgaze.workflows.reporting.unusual_signs import ODDITIES, Oddity

FLAGGED_ABOVE = 5.0
"""The score, in robust standard deviations beyond the ordinary trials, that flags a trial."""
FEWEST_TRIALS = 8
"""Fewer cannot say what is usual."""

_IDS = ["participant", "session", "trial"]
_KIND = ["task", "source", "has_text"]
_FEWEST_IN_CONDITION = 20
_CORE_SHARE, _NEAR_CORE = 0.6, 4.0
_MAD_TO_SD = 1.4826
_WORTH_SAYING = 3.0
# Below this, a value and the usual one may read the same once they are rounded.
_TRIFLING = 2.0
_MOST_SAID = 3


def unusual_trials(analysis: Analysis) -> pd.DataFrame:
    """Return `participant, session, trial, score, flagged, oddities, oddest, deviation`.

    There is a row for each complete trial, the worst first. `oddities` is sentences, and is empty
    unless the trial is flagged. `deviation` is that of the trial's oddest measure, in robust
    standard deviations, and orders equal scores. `oddest` is a sentence on that measure, unless it
    is a trifle. A trial with too few others of its kind has the score NaN. Replays are left out,
    and so are pilots once there are participants.

    Args:
        analysis: as from `analyzed`.

    Example:
        >>> from relgaze.workflows.analyzing import analyzed
        >>> with analyzed("my-study") as analysis:
        ...     print(len(unusual_trials(analysis)))
        14
    """
    ids = analysis.counted_ids
    results = [each for each in analysis.sessions if each.session.id in ids and not each.failure]
    described = [table for table in map(described_session, results) if len(table)]
    return rank_trials(pd.concat(described, ignore_index=True) if described else pd.DataFrame())


def described_session(result: SessionResult) -> pd.DataFrame:
    """Its complete trials, with their ids, `task, source, condition` and `describe_trials`."""
    trials, fixations = measured_trials([result]), result.read("fixations")
    if trials.empty:
        return trials
    trials = select_trials(trials, with_excluded=True).kept
    # In an imported recording, a response may be any key's code.
    is_run = result.session.source != "imported"
    trials = trials.assign(chosen=trials.get("response") if is_run else None)
    fixations = shifted(fixations) if len(fixations) else fixations
    known = trials.reindex(columns=[*_IDS, "task", "source", "condition"])
    known["condition"] = known["condition"].astype("string").fillna("")
    return known.join(describe_trials(trials, fixations, result.read("words")))


def rank_trials(described: pd.DataFrame) -> pd.DataFrame:
    """The table of `unusual_trials`, from the joined tables of `described_session`."""
    table = described.reindex(columns=_IDS).assign(
        score=np.nan, flagged=False, oddities="", oddest="", deviation=np.nan
    )
    if described.empty:
        return table
    for _, kind in described.assign(has_text=described["text_letters"] > 0).groupby(_KIND):
        if len(kind) < FEWEST_TRIALS:
            continue
        trials = _numbered(kind)
        compared, deviations = _compare_all(trials.assign(is_norm=_norm_setters(trials)))
        scores = novelty(deviations.to_numpy())
        table.loc[kind.index, "score"] = scores
        table.loc[kind.index, "flagged"] = is_flagged = scores > FLAGGED_ABOVE
        table.loc[kind.index, "deviation"] = deviations.abs().max(axis=1)
        said = list(_explain(compared))
        table.loc[kind.index, "oddest"] = ["".join(own[:1]) for own in said]
        table.loc[kind.index, "oddities"] = np.where(
            is_flagged, [" ".join(own) for own in said], ""
        )
    return table.sort_values(
        ["score", "deviation"], ascending=False, kind="stable", ignore_index=True
    )


def _numbered(trials: pd.DataFrame) -> pd.DataFrame:
    """Put numbers from 0 in place of the conditions, the participants and their sessions."""
    keys = {"condition": "condition", "participant": "participant", "session": _IDS[:2]}
    return trials.assign(**{name: trials.groupby(key).ngroup() for name, key in keys.items()})


def _norm_setters(trials: pd.DataFrame) -> pd.Series:
    """The trials that say what is usual. Many like faults would widen even a robust spread."""
    _, deviations = _compare_all(trials.assign(is_norm=True))
    ranks = (deviations**2).sum(axis=1).groupby(trials["condition"]).rank(method="first")
    n_core = np.ceil(_CORE_SHARE * ranks.groupby(trials["condition"]).transform("size"))
    _, deviations = _compare_all(trials.assign(is_norm=ranks <= n_core))
    # The core alone is too narrow, so whatever lies near it is taken back.
    return (ranks <= n_core) | (novelty(deviations.to_numpy()) <= _NEAR_CORE)


def _compare_all(trials: pd.DataFrame) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    compared = {name: _compare(trials, name, oddity) for name, oddity in ODDITIES.items()}
    return compared, pd.DataFrame({name: each["deviation"] for name, each in compared.items()})


def _compare(trials: pd.DataFrame, name: str, oddity: Oddity) -> pd.DataFrame:
    """Each trial's `deviation` from the study or from its participant, whichever is larger.

    Also its `value`, the `usual` one on the oddity's scale, whether that `is_own` (the
    participant's), and whether the deviation `is_shared` by most of its session.
    """
    values = oddity.scaled(trials[name])
    per_text = oddity.per_text and trials["has_text"].all()
    allowance = np.log(trials["text_letters"]) if per_text else 0.0
    values = values - allowance
    if values.count() < FEWEST_TRIALS:
        values = values * np.nan

    centre = _norm(values, trials)
    residuals = values - centre
    from_study = _standardized(residuals, trials, oddity)
    habit = _medians(residuals, trials["participant"], FEWEST_TRIALS)
    from_own = _standardized(residuals - habit, trials, oddity)
    # Where most of a participant's trials are bad, the sound ones differ, but toward the study.
    is_own = (from_own.abs() > from_study.abs()) & (residuals.abs() > habit.abs())
    deviation = from_own.where(is_own, from_study)
    if oddity.only:
        deviation = deviation.mask(deviation * oddity.only < 0, 0.0)
    of_session = _medians(from_study, trials["session"], FEWEST_TRIALS)
    return pd.DataFrame(
        {
            "deviation": deviation,
            "value": trials[name],
            "usual": centre + habit.where(is_own, 0.0) + allowance,
            "is_own": is_own,
            "is_shared": of_session * np.sign(deviation) > _WORTH_SAYING,
            "per_text": per_text,
        }
    )


def _norm(values: pd.Series, trials: pd.DataFrame) -> pd.Series:
    """The median of the trials that set the norm, in each one's condition if that is large."""
    numbers, conditions = values.to_numpy(float), Groups(trials["condition"].to_numpy())
    kept = np.where(trials["is_norm"], numbers, np.nan)
    is_large = conditions.where(~np.isnan(numbers)).count() >= _FEWEST_IN_CONDITION
    overall, own = Groups(np.zeros(len(kept), np.int64)).median(kept), conditions.median(kept)
    norms = np.where(is_large & ~np.isnan(own), own, overall)
    return pd.Series(norms[conditions.groups], values.index)


def _medians(values: pd.Series, numbers: pd.Series, fewest: int) -> pd.Series:
    """Each value's group's median, or NaN if the group has too few."""
    known, groups = values.to_numpy(float), Groups(numbers.to_numpy())
    counts = groups.where(~np.isnan(known)).count()
    medians = np.where(counts >= fewest, groups.median(known), np.nan)
    return pd.Series(medians[groups.groups], values.index)


def _standardized(residuals: pd.Series, trials: pd.DataFrame, oddity: Oddity) -> pd.Series:
    sizes = residuals.abs()
    mad = _norm(sizes, trials)
    # Few trials often give too small a spread.
    caution = 1 + FEWEST_TRIALS / 2 / max(sizes.count(), 1)
    spread = (_MAD_TO_SD * caution * mad).clip(lower=oddity.least_spread)
    if oddity.chance:
        spread = spread.clip(lower=oddity.chance(trials).fillna(0))
    if oddity.excuse:
        excused = residuals + oddity.excuse(trials["needed_share"].fillna(1))
        residuals = residuals.where(residuals > 0, excused.clip(upper=0))
    return residuals / spread


def _explain(compared: dict[str, pd.DataFrame]) -> Iterator[list[str]]:
    """Yield for each trial a sentence on each of its oddest measures."""
    for measures in zip(*(table.to_dict("records") for table in compared.values()), strict=True):
        rows = dict(zip(compared, measures, strict=True))
        sizes = {name: abs(row["deviation"]) for name, row in rows.items()}
        sizes = {name: size for name, size in sizes.items() if size > _TRIFLING}
        oddest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_SAID]
        sentences = []
        for name in [*oddest[:1], *(name for name in oddest[1:] if sizes[name] > _WORTH_SAYING)]:
            oddity, row = ODDITIES[name], rows[name]
            words = oddity.words(row["value"], oddity.unscaled(row["usual"]))
            words += " for this participant" * row["is_own"]
            words += " with this much text" * row["per_text"]
            words += " (as in most of this session)" * row["is_shared"]
            sentences.append(f"{words[0].upper()}{words[1:]}.")
        yield sentences
