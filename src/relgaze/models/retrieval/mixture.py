"""The predictions that a mixture combines: their checks, and what both mixtures share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError, unknown_choice

if TYPE_CHECKING:
    from typing_extensions import Self

FLOOR = 1e-6
"""The least probability that a source is taken to give, so that none has a veto."""

# Wide enough for probabilities that were saved with two decimals.
_SUM_TOLERANCE = 0.02


class Mixture(ABC):
    """Combines several sources' predictions of the same rows into one.

    `sources` maps each name to (rows, k) probabilities, with a row of NaN where the source is
    missing. In prediction, a source that is left out is missing from every row.

    Attributes:
        classes_: (classes,). The labels seen in training, sorted.
        log_prior_: (classes,). The log prediction for a row with no source.
        widths_: Each source's k.
    """

    classes_: NDArray[Any]
    log_prior_: Floats
    widths_: dict[str, int]

    def fit(self, sources: Mapping[str, Floats], labels: ArrayLike) -> Self:
        """Learn from predictions by models that had not seen these `labels`, (rows,)."""
        checked, rows = _checked(sources)
        given = np.asarray(labels)
        if given.shape != (rows,) or pd.isna(np.asarray(labels, dtype=object)).any():
            raise InputError(
                f"Combining sources needs one label for each of their {rows} rows. "
                "Leave out the unlabelled rows."
            )
        classes, codes, counts = np.unique(given, return_inverse=True, return_counts=True)
        if len(classes) < 2:
            raise InputError(
                "Combining sources needs examples of two classes or more, and the labels hold "
                f"{len(classes)}. Give both relevant and irrelevant examples."
            )
        self.classes_ = classes
        self.log_prior_ = np.log(counts / rows)
        self.widths_ = {name: values.shape[1] for name, values in checked.items()}
        self._fit(checked, codes)
        return self

    def predict_proba(self, sources: Mapping[str, Floats]) -> Floats:
        """Predict (rows, classes) probabilities, in the order of `classes_`. Rows sum to 1."""
        logits = self.log_prior_ + sum(self.contributions(sources).values())
        return np.asarray(softmax(logits, axis=1))

    def contributions(self, sources: Mapping[str, Floats]) -> dict[str, Floats]:
        """Return each source's (rows, classes) log evidence, which is 0 where it is missing.

        With `log_prior_`, they sum to the logits of `predict_proba`.
        """
        checked, rows = _checked(sources)
        for name, values in checked.items():
            if name not in self.widths_:
                raise unknown_choice("source", name, self.widths_)
            if values.shape[1] != self.widths_[name]:
                raise InputError(
                    f"Source {name!r} has {values.shape[1]} columns, and had "
                    f"{self.widths_[name]} in training. Give the same ones."
                )
        absent = {name: np.full((rows, k), np.nan) for name, k in self.widths_.items()}
        return self._contributions(absent | checked)

    @abstractmethod
    def _fit(self, sources: dict[str, Floats], codes: Ints) -> None: ...

    @abstractmethod
    def _contributions(self, sources: dict[str, Floats]) -> dict[str, Floats]: ...


def presence(sources: Mapping[str, Floats]) -> NDArray[np.bool_]:
    """Tell where each source has a prediction, with shape (rows, sources)."""
    return np.column_stack([~np.isnan(values[:, 0]) for values in sources.values()])


def _checked(sources: Mapping[str, Floats]) -> tuple[dict[str, Floats], int]:
    if not sources:
        raise InputError("There is no source to combine. Give at least one.")
    checked = {name: _probabilities(name, values) for name, values in sources.items()}
    lengths = {len(values) for values in checked.values()}
    if len(lengths) > 1:
        listed = ", ".join(f"{name!r} has {len(values)}" for name, values in checked.items())
        raise InputError(
            f"The sources differ in their rows: {listed}. Give a row of NaN where one is missing."
        )
    return checked, lengths.pop()


def _probabilities(name: str, given: Floats) -> Floats:
    try:
        values = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Source {name!r} must be a table of numbers: {error}.") from error
    if values.ndim != 2 or values.shape[1] < 2:
        raise InputError(
            f"Source {name!r} has the shape {values.shape}. Give a row for each example and a "
            "column for each class: for two classes, 1 - p and p."
        )
    valid = (values >= -FLOOR).all(axis=1) & (abs(values.sum(axis=1) - 1) <= _SUM_TOLERANCE)
    faulty = np.flatnonzero(~valid & ~np.isnan(values).all(axis=1))
    if faulty.size:
        raise InputError(
            f"Source {name!r} has {values[faulty[0]].tolist()} at index {faulty[0]}. Give "
            "probabilities that sum to 1, or a whole row of NaN where the source is missing."
        )
    floored = np.maximum(values, FLOOR)
    return np.asarray(floored / floored.sum(axis=1, keepdims=True))
