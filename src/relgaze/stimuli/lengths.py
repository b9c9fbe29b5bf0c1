"""Whether a sentence's length gives its label away.

A longer sentence draws more fixations, so a model would learn length and pass it off as relevance.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from relgaze.stimuli.findings import Finding
from relgaze.stimuli.sheets import LABELS, Sheet
from relgaze.stimuli.words import split_words

FALSE_ALARM_RATE = 0.01
"""For a whole sheet, over all labels and measures."""

_MEASURES: dict[str, Callable[[str], int]] = {
    "characters": len,
    "words": lambda text: len(split_words(text)),
}
_ROWS_NAMED = 8


def check_lengths(sheet: Sheet) -> list[Finding]:
    """Report each label whose sentences are longer or shorter than the rest of their items."""
    items = [item for item in sheet.items if not item.trial.practice]
    findings = []
    for label in LABELS:
        marks = [np.array([line.label == label for line in item.trial.lines]) for item in items]
        mixed = [pair for pair in zip(items, marks, strict=True) if 0 < pair[1].mean() < 1]
        for unit, measure in _MEASURES.items() if mixed else ():
            strata = [
                (np.array([measure(line.text) for line in item.trial.lines]), marked)
                for item, marked in mixed
            ]
            p = rank_sum_p(strata) * len(LABELS) * len(_MEASURES)
            if p >= FALSE_ALARM_RATE:
                continue
            excess = np.concatenate([each[own] - each[~own].mean() for each, own in strata])
            rows = np.concatenate([np.array(item.rows)[marked] for item, marked in mixed])
            is_longer = excess.mean() > 0
            worst = rows[np.argsort(-excess if is_longer else excess, kind="stable")[:_ROWS_NAMED]]
            message = (
                f"Length predicts the label: {label} sentences are {abs(excess.mean()):.1f} {unit} "
                f"{'longer' if is_longer else 'shorter'} than the others of their items "
                f"(p = {p:.1g}). Even out the lengths, starting with rows "
                f"{', '.join(map(str, worst))}."
            )
            findings.append(Finding("length", message, sheet.path, int(worst[0])))
            break
    return findings


def rank_sum_p(strata: Sequence[tuple[NDArray[np.int64], NDArray[np.bool_]]]) -> float:
    """Return the exact two-sided p of the marked values' Wilcoxon rank sum, within strata.

    Under the null hypothesis, any choice of as many values from a stratum is as likely.
    """
    chances, observed = np.ones(1), 0
    for values, marked in strata:
        # Twice the midrank, less one, which is a whole number.
        ranks = (values[:, None] > values).sum(axis=1) + (values[:, None] >= values).sum(axis=1)
        observed += ranks[marked].sum()
        # ways[k, s]: the choices of k values whose ranks sum to s.
        ways = np.zeros((marked.sum() + 1, ranks.sum() + 1))
        ways[0, 0] = 1
        for rank in ranks:
            ways[1:, rank:] += ways[:-1, :-rank].copy()
        chances = np.convolve(chances, ways[-1] / ways[-1].sum())
    return min(1.0, 2 * float(min(chances[: observed + 1].sum(), chances[observed:].sum())))
