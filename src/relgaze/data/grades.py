"""The order of graded labels, such as 1 to 5, or no and yes."""

import re
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_USUAL_SCALES = (("i", "r", "c"), ("no", "yes"), ("false", "true"))


def grade_number(label: str) -> float | None:
    """Return the number that a label is, or None if it is a word."""
    return float(label.replace(",", ".")) if _NUMBER.fullmatch(label.strip()) else None


def in_grade_order(labels: Iterable[str], scale: Sequence[str] = ()) -> list[str] | None:
    """Return the grades from the lowest, or None if nothing tells their order.

    They are the `scale` if it holds every label, and else the distinct labels.
    """
    distinct = sorted(set(labels))
    if scale and set(scale).issuperset(distinct):
        return list(scale)
    if None not in map(grade_number, distinct):
        return sorted(distinct, key=lambda label: grade_number(label) or 0.0)
    for usual in _USUAL_SCALES:
        if all(label.casefold() in usual for label in distinct):
            return sorted(distinct, key=lambda label: usual.index(label.casefold()))
    return None
