"""A rating scale, as people write it in config.yaml."""

import re

MAX_SCALE_POINTS = 101

_RANGE = re.compile(r"([-+]?\d{1,9}) *(?:to|\.{2,3}|[-–]) *([-+]?\d{1,9})", re.IGNORECASE)
_REMEDY = "give a list such as [I, R] or [no, yes], or a range such as 1 to 5"


def scale_points(given: object) -> tuple[str, ...]:
    """Return the answers of a scale as text, from a list, a range or words between commas.

    Raises:
        ValueError: if that gives no usable scale.
    """
    if given is None or given in ((), []):
        return ()
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]  # [1 to 5]
    if isinstance(given, str):
        given = _range(given) or re.split(r"[,;/]", given)
    if not isinstance(given, list | tuple | range) or not 2 <= len(given) <= MAX_SCALE_POINTS:
        raise ValueError(f"a scale has 2 to {MAX_SCALE_POINTS} answers: {_REMEDY}")
    points = tuple(map(_point, given))
    if len({point.casefold() for point in points}) < len(points):
        raise ValueError("a scale's answers must differ, and by more than letter case")
    return points


def _range(text: str) -> range | None:
    if not (found := _RANGE.fullmatch(text.strip().replace("−", "-"))):
        return None
    first, last = map(int, found.groups())
    return range(first, last + 1) if first <= last else range(first, last - 1, -1)


def _point(given: object) -> str:
    if isinstance(given, bool):  # what a YAML library makes of yes and no
        return "yes" if given else "no"
    if isinstance(given, int | float):
        return f"{given:.15g}"
    if not isinstance(given, str) or not given.strip():
        raise ValueError(f"each answer is a word or a number: {_REMEDY}")
    return " ".join(given.split())
