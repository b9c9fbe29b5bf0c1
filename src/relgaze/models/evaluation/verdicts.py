"""Whether a model beat the baselines, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from relgaze.data.wording import listed
from relgaze.models.evaluation.resampling import CONFIDENCE
from relgaze.models.evaluation.scoring import Comparison, Difference

BETTER, WITHIN_CHANCE, NO_BETTER, WORSE = "better", "within chance", "no better", "worse"

_CLAUSES = {
    BETTER: "better than {all}",
    WITHIN_CHANCE: "ahead of {all} by no more than chance could give",
    NO_BETTER: "no better than {any}",
    WORSE: "worse than {all}",
}


@dataclass(frozen=True)
class Verdict:
    """How one model fared against the baselines.

    Attributes:
        score: the one that decides: `log_loss`, or `balanced_log_loss` if classes count equally.
        against: for each baseline, "better", "within chance", "no better" or "worse".
        sentence: the same in words, with what follows from it.
    """

    score: str
    against: dict[str, str]
    sentence: str


def verdict_on(model: str, baselines: Sequence[str], comparisons: Sequence[Comparison]) -> Verdict:
    """Judge a model by its paired tests against each of the baselines."""
    own = {c.against: c for c in comparisons if c.model == model and c.against in baselines}
    score = "balanced_log_loss" if own[baselines[0]].balanced_log_loss else "log_loss"
    against = {name: _outcome(getattr(each, score), sign=-1) for name, each in own.items()}
    clauses = [
        clause.format(all=listed(names), any=listed(names, "or"))
        for outcome, clause in _CLAUSES.items()
        if (names := [name for name in against if against[name] == outcome])
    ]
    *first, last = clauses
    joined = ", ".join([*first, f"and {last}"]) if first else last
    said = [f"By {score.replace('_', ' ')}, {model} is {joined}."]
    if outranked := [
        name
        for name, each in own.items()
        if against[name] != BETTER
        and each.ranked_first_by_item
        and _outcome(each.ranked_first_by_item, sign=1) == BETTER
    ]:
        said.append(f"It does put the right sentence first more often than {listed(outranked)}.")
    elif against.get("no-gaze", BETTER) != BETTER:
        said.append("So it has not shown that gaze adds anything to length and position.")
    if against.get("text") == WORSE:
        said.append(
            "Where the question is known, its words are the better guide, and gaze is for where "
            "it is not."
        )
    return Verdict(score, against, " ".join(said))


def _outcome(difference: Difference, sign: int) -> str:
    """Judge one comparison, in which `sign` is that of a difference in the model's favour."""
    is_clear = difference.p_holm <= round(1 - CONFIDENCE, 9)
    if sign * difference.difference > 0:
        return BETTER if is_clear else WITHIN_CHANCE
    return WORSE if is_clear else NO_BETTER
