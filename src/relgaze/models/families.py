"""The families that a feature may have, and how its values become sufficient statistics.

A feature is modelled by *terms*, each with one distribution. Most have one term. A duration has
two: whether it is positive and, if so, its log. A term that does not vary in training tells the
classes nothing, and is left out.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import gammaln

from relgaze.data.arrays import Bools, Floats
from relgaze.errors import InputError, InputWarning, unknown_choice
from relgaze.models.base import StoredFields
from relgaze.models.distributions import FARTHEST, Categorical, Emission, Gaussian, Poisson

MOST_CATEGORIES = 256
_LARGEST = 1e100  # Sums of squares of such values stay finite.
_FENCE = 20  # A value is wild at so many times the span of the outer deciles beyond them.


class Support(NamedTuple):
    """The values that a family allows, in words and as a test."""

    description: str
    contains: Callable[[Floats], Bools]
    is_interval: bool = False


FAMILIES = {
    "gaussian": Support("numbers up to 1e100", lambda x: np.abs(x) <= _LARGEST, True),
    "lognormal": Support("positive numbers", lambda x: (x > 0) & np.isfinite(x), True),
    "duration": Support("zero or positive numbers", lambda x: (x >= 0) & np.isfinite(x), True),
    "bernoulli": Support("0 or 1", lambda x: (x == 0) | (x == 1)),
    "categorical": Support("whole numbers", lambda x: np.isfinite(x) & (x == np.floor(x))),
    "poisson": Support("counts up to 1e9", lambda x: (x >= 0) & (x <= 1e9) & (x == np.floor(x))),
}


class Encoded(NamedTuple):
    """One term's view of a feature. Where nothing is observed, all is 0.

    Attributes:
        observed: (rows,).
        statistics: (size, rows). A Gaussian gives z alone, since the kernel squares it.
        log_base: (rows,). The part of the log density that no parameter changes.
    """

    observed: Bools
    statistics: Floats
    log_base: Floats | float


class GaussianTerm(StoredFields):
    """A Gaussian on (value - centre) / scale, where the value is the feature or its log."""

    kind: Literal["gaussian"] = "gaussian"
    feature: int = Field(ge=0)
    log: bool
    centre: float = Field(ge=-_LARGEST, le=_LARGEST)
    scale: float = Field(ge=1 / _LARGEST)

    @property
    def size(self) -> int:
        return 2

    def distribution(self, variance_floor: float) -> Emission:
        return Gaussian(variance_floor)

    @property
    def log_base(self) -> float:
        """The part of a value's log density that no parameter changes, besides a log's Jacobian."""
        return float(-np.log(self.scale * np.sqrt(2 * np.pi)))

    def only_rescales(self, extremes: Floats) -> bool:
        """Tell whether `encode` would do no more, given a feature's least and greatest values."""
        return not self.log and bool((abs(extremes - self.centre) / self.scale <= FARTHEST).all())

    def encode(self, x: Floats) -> Encoded:
        values = _log_of_positive(x) if self.log else x
        observed = ~np.isnan(values)
        z = values - self.centre
        z /= self.scale
        if not (is_complete := observed.all()):
            z[~observed] = 0
        if z.max(initial=0) > FARTHEST or z.min(initial=0) < -FARTHEST:
            far = np.count_nonzero(np.abs(z) > FARTHEST)
            warnings.warn(
                f"Feature {self.feature} has {far} value(s) over {FARTHEST:.0f} standard "
                "deviations from its usual ones. They count as that far. Mark faulty values as "
                "missing (NaN).",
                InputWarning,
                stacklevel=2,
            )
            z = z.clip(-FARTHEST, FARTHEST)
        log_base = self.log_base - (values if self.log else 0)
        return Encoded(
            observed, z[None], log_base if is_complete else np.where(observed, log_base, 0)
        )

    def describe(self, means: Floats) -> dict[str, Floats]:
        mean, variance = Gaussian.moments(means)
        of_log = "_of_log" if self.log else ""
        return {
            f"mean{of_log}": self.centre + self.scale * mean,
            f"variance{of_log}": self.scale**2 * variance,
        }


class CategoricalTerm(StoredFields):
    """A categorical on the feature, or on its sign. An unseen category counts as missing."""

    kind: Literal["categorical"] = "categorical"
    feature: int = Field(ge=0)
    sign: bool
    categories: list[float] = Field(min_length=2, max_length=MOST_CATEGORIES)

    @property
    def size(self) -> int:
        return len(self.categories)

    def distribution(self, variance_floor: float) -> Emission:
        return Categorical()

    def encode(self, x: Floats) -> Encoded:
        matches = np.equal.outer(self.categories, np.sign(x) if self.sign else x)
        return Encoded(matches.sum(axis=0) > 0, matches.astype(np.float64), 0.0)

    def describe(self, means: Floats) -> dict[str, Floats]:
        if self.sign:
            return {"probability_of_zero": means[..., 0]}
        return {"categories": np.array(self.categories), "probabilities": means}


class PoissonTerm(StoredFields):
    """A feature that is a count, modelled by a Poisson distribution."""

    kind: Literal["poisson"] = "poisson"
    feature: int = Field(ge=0)

    @property
    def size(self) -> int:
        return 1

    def distribution(self, variance_floor: float) -> Emission:
        return Poisson()

    def encode(self, x: Floats) -> Encoded:
        counts = np.nan_to_num(x)
        return Encoded(~np.isnan(x), counts[None], -gammaln(counts + 1))

    def describe(self, means: Floats) -> dict[str, Floats]:
        return {"rate": means[..., 0]}


Term = Annotated[GaussianTerm | CategoricalTerm | PoissonTerm, Field(discriminator="kind")]


def family_of_each(families: str | Sequence[str], n_features: int) -> list[str]:
    """Return each feature's checked family name, given one for all or one for each."""
    names = [families] * n_features if isinstance(families, str) else list(families)
    if len(names) != n_features:
        raise InputError(
            f"There are {len(names)} families for {n_features} features. "
            "Name one for each feature, or one for all."
        )
    for name in names:
        if name not in FAMILIES:
            raise unknown_choice("family", name, FAMILIES)
    return names


def check_support(
    values: Floats,
    families: Sequence[str],
    place: Callable[[int], str],
    extremes: Floats | None = None,
) -> None:
    """Refuse any of (rows, features) `values` that its family forbids. `place` names a row.

    The (features, 2) `extremes` of the values, where they are known, save most of the time.
    """
    for feature, (family, x) in enumerate(zip(families, values.T, strict=True)):
        _, contains, is_interval = FAMILIES[family]
        if is_interval and extremes is not None and contains(extremes[feature]).all():
            continue
        allowed = contains(x) | np.isnan(x)
        if not allowed.all():
            row = int(allowed.argmin())
            raise InputError(
                f"{place(row)}, feature {feature} is {x[row]:g}, but the family {family!r} takes "
                f"{FAMILIES[family].description}. Correct the value, mark it as missing (NaN), "
                "or choose another family."
            )


def choose_terms(
    values: Floats, families: Sequence[str], extremes: Floats | None = None
) -> list[Term]:
    """Choose the terms for (rows, features) training values, with like terms next to each other.

    `extremes` are as for `check_support`.
    """
    terms: list[Term | None] = []
    for feature, (family, column) in enumerate(zip(families, values.T, strict=True)):
        span = None if extremes is None or np.isnan(extremes[feature, 0]) else extremes[feature]
        x = column[~np.isnan(column)] if span is None else column
        if family == "gaussian":
            terms.append(_gaussian_term(feature, x, False, span))
        if family in ("lognormal", "duration"):
            terms.append(_gaussian_term(feature, np.log(x[x > 0]), True))
        if family in ("bernoulli", "categorical", "duration"):
            terms.append(_categorical_term(feature, x, sign=family == "duration"))
        if family == "poisson" and _varies(_span(x)):
            terms.append(PoissonTerm(feature=feature))
    return sorted(filter(None, terms), key=lambda term: (term.kind, term.size))


def _gaussian_term(
    feature: int, values: Floats, log: bool, span: Floats | None = None
) -> GaussianTerm | None:
    if not _varies(span := _span(values) if span is None else span):
        return None
    # Floors and priors are in units of the scale, so one wild value must not set it.
    centre, scale = _moments(values)
    if _may_have_wild_values(values, centre, scale, span):
        ordered = np.sort(values)
        low, high = ordered[len(values) // 10], ordered[-1 - len(values) // 10]
        if low < high:
            fence = _FENCE * (high - low)
            values = values[(values >= low - fence) & (values <= high + fence)]
            centre, scale = _moments(values)
    return GaussianTerm(feature=feature, log=log, centre=centre, scale=max(scale, 1 / _LARGEST))


def _moments(values: Floats) -> tuple[float, float]:
    """Return the mean and standard deviation. NumPy's `std` would find the mean again."""
    deviations = values - (mean := values.mean())
    return float(mean), float(np.sqrt(np.square(deviations, out=deviations).mean()))


def _may_have_wild_values(values: Floats, mean: float, deviation: float, span: Floats) -> bool:
    """Rule out wild values without sorting, if the outer deciles' fence holds all values."""
    low, high = mean - deviation / 2, mean + deviation / 2
    beyond = min(np.count_nonzero(values <= low), np.count_nonzero(values >= high))
    reach = abs(span - mean).max()
    return bool(beyond <= len(values) // 10 or reach > _FENCE * (high - low))


def _categorical_term(feature: int, x: Floats, sign: bool) -> CategoricalTerm | None:
    categories = np.unique(np.sign(x) if sign else x)
    if len(categories) > MOST_CATEGORIES:
        raise InputError(
            f"Feature {feature} has {len(categories)} categories, and the limit is "
            f"{MOST_CATEGORIES}. Merge the rare ones, or choose a numeric family."
        )
    if len(categories) < 2:
        return None
    return CategoricalTerm(feature=feature, sign=sign, categories=categories.tolist())


def _span(x: Floats) -> Floats:
    """Return the least and the greatest value, or zeros if there is none."""
    return np.array([x.min(), x.max()]) if len(x) else np.zeros(2)


def _varies(span: Floats) -> bool:
    """Tell whether the least and the greatest value differ by more than rounding."""
    return bool(span[1] - span[0] > 1e-14 * abs(span[0]))


def _log_of_positive(x: Floats) -> Floats:
    return np.log(x, out=np.full_like(x, np.nan), where=x > 0)
