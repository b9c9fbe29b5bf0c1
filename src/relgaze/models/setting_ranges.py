"""The check of an estimator's numeric settings."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from relgaze.errors import InputError

Ranges = Mapping[str, tuple[type, float, float]]
"""Setting: (type, least, greatest)."""


def check_ranges(estimator: object, ranges: Ranges) -> None:
    """Refuse the first setting that is of the wrong type or out of its range."""
    for name, (kind, least, greatest) in ranges.items():
        value: Any = getattr(estimator, name)
        if not (issubclass(type(value), kind) and least <= value <= greatest):
            number = "a whole number" if kind is Integral else "a number"
            limit = f"to {greatest:g}" if np.isfinite(greatest) else "upward"
            raise InputError(f"{name} must be {number} from {least:g} {limit}, not {value!r}.")
