"""The limits of an estimator's numeric settings."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from relgaze.errors import InputError

Ranges = Mapping[str, tuple[type, float, float]]
"""For each setting's name: `Integral` or `Real`, its least value, and its greatest."""


def check_ranges(estimator: object, ranges: Ranges) -> None:
    """Raise `InputError` for the first of the estimator's settings that is out of its range."""
    for name, (kind, least, greatest) in ranges.items():
        value: Any = getattr(estimator, name)
        if not (issubclass(type(value), kind) and least <= value <= greatest):
            number = "a whole number" if kind is Integral else "a number"
            limit = f"to {greatest:g}" if math.isfinite(greatest) else "upward"
            raise InputError(f"{name} must be {number} from {least:g} {limit}, not {value!r}.")
