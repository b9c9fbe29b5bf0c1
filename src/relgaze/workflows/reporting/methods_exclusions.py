"""The methods paragraph's sentences on measured quality, and on who and what was excluded."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from relgaze.analysis.exclusions import (
    PARTICIPANT_RULES,
    TRIAL_RULES,
    ExclusionSettings,
    Rule,
    count_by_rule,
    excluded_singly,
    rule_title,
)
from relgaze.analysis.exclusions.rules import BY_HAND
from relgaze.data.settings import Settings
from relgaze.data.wording import counted, listed
from relgaze.report.methods import Gap, Parts, was

_QUALITY = {
    "validation": "accuracy at validation",
    "precision": "precision (RMS sample to sample)",
    "data_loss": "data loss",
}


def quality(participants: pd.DataFrame) -> Iterator[Parts]:
    """Over all participants, before exclusions. One with several tasks counts once."""
    is_one = participants["participant"].nunique() == 1
    parts: Parts = [
        "Before exclusions, " if is_one else "Averaged over participants, before exclusions, "
    ]
    for rule in PARTICIPANT_RULES:
        if rule.name not in _QUALITY:
            continue
        everyone = participants.groupby("participant")[rule.column].mean()
        values, name = everyone.dropna(), _QUALITY[rule.name]
        parts += ["; "] * (len(parts) > 1)
        if values.empty:
            parts += [f"{name} was ", Gap(f"{name}, which relgaze could not measure")]
            continue
        mean, low, high = map(rule.show_summary, (values.mean(), values.min(), values.max()))
        notes = [f"range {low} to {high}"] * (low != high)
        notes += [f"known for {len(values):,} of {len(everyone):,}"] * (len(values) < len(everyone))
        parts.append(f"{name} was {mean}" + f" ({', '.join(notes)})" * bool(notes))
    yield [*parts, "."]


def exclusions(
    settings: ExclusionSettings,
    participants: pd.DataFrame,
    reasons: pd.DataFrame,
    judged: pd.DataFrame,
) -> Iterator[Parts]:
    """Yield the rules that were applied, those that could not be, and each task's counts.

    Args:
        judged: the trials, with what the rules measured.
    """
    of_people = _criteria(PARTICIPANT_RULES, settings.participants, participants)
    of_trials = _criteria(TRIAL_RULES, settings.trials, judged[judged["status"] == "complete"])
    for level, criteria in ("trial", of_trials), ("participant", of_people):
        if criteria:
            noun, verb = "criteria" if criteria[1:] else "criterion", was(len(criteria))
            yield [f"The {noun} for excluding a {level} {verb} {listed(criteria, 'or')}."]
    if not (of_people or of_trials):
        yield ["No automatic exclusion criteria were applied."]
    origins = sorted(set(participants["drift_from"].dropna()))
    if origins and settings.participants.max_drift_deg:
        seen_in = listed(origins, "or")
        yield [f"Drift over time was the change in {seen_in} after a session's first third."]
    by_task = participants.groupby("task", sort=False)
    for task, people in by_task:
        where = f" in the {task} task" * (len(by_task) > 1)
        yield from _outcome(people, reasons[reasons["task"] == task], where)


def _criteria(rules: tuple[Rule, ...], limits: Settings, measured: pd.DataFrame) -> list[str]:
    """Word the rules that are on, and that had anything to judge."""
    phrases = []
    for rule in rules:
        if (limit := rule.limit(limits)) is None or measured[rule.column].isna().all():
            continue
        side, shown = "above" if rule.is_ceiling else "below", rule.show_limit(limit)
        own = {
            "correct": "a wrong answer",
            "first_reading": "a text that had appeared in an interrupted attempt",
            "fixation_count": f"fewer than {counted(int(limit), 'fixation')}",
            "correct_share": f"fewer than {shown} correct answers",
            "failed_trial_share": f"more than {shown} of trials failing their criteria",
        }
        phrases.append(own.get(rule.column, f"{rule.title} {side} {shown}"))
    return phrases


def _outcome(people: pd.DataFrame, reasons: pd.DataFrame, where: str) -> Iterator[Parts]:
    unknown = people["not_judged"].str.split(", ").explode().value_counts()
    by_count = defaultdict(list)
    for rule in PARTICIPANT_RULES:
        if rule.name in unknown:
            by_count[int(unknown[rule.name])].append(rule.title)
    for n, titles in by_count.items():
        if n == len(people):
            who = f"no participant could be judged by {listed(titles, 'or')}"
        else:
            who = f"{n:,} of {len(people):,} participants could not be judged by "
            who += listed(titles, "or")
        yield [f"For lack of data{where}, {who}."]
    excluded = people[people["verdict"] == "excluded"]
    singly = excluded_singly(reasons)
    n_singly = len(singly.drop_duplicates(["participant", "trial"]))
    if excluded.empty and not n_singly:
        yield [f"No participant or trial was excluded{where}."]
        return
    if n := len(excluded):
        yield [
            f"Of {counted(len(people), 'participant')}{where}, {n:,} {was(n)} excluded, with "
            f"{counted(int(excluded['trials'].sum()), 'trial')} ({_why(reasons, 'participant')})."
        ]
    else:
        yield [f"No participant was excluded{where}."]
    if n_singly:
        yield [
            f"Among the {'remaining ' * bool(n)}trials, {n_singly:,} {was(n_singly)} excluded "
            f"({_why(singly, 'trial')})."
        ]
    n_left, n_trials = int(people["trials_included"].sum()), int(people["trials"].sum())
    n_people = int((people["trials_included"] > 0).sum())
    left = f"{n_left:,} of {counted(n_trials, 'trial')}"
    yield [f"This left {left}, from {counted(n_people, 'participant')}."]


def _why(reasons: pd.DataFrame, level: str) -> str:
    """Each reason with its count. One exclusion may have several."""
    counts = count_by_rule(reasons, level)
    phrases = [f"{rule_title(level, name)}: {n:,}" for name, n in counts.items() if name != BY_HAND]
    own = reasons["reason"][(reasons["level"] == level) & (reasons["rule"] == BY_HAND)]
    phrases += [f"{str(why).replace(':', ',', 1)}: {n:,}" for why, n in own.value_counts().items()]
    return "; ".join(phrases)
