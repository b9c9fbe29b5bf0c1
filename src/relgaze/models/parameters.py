"""A model's parameters as one flat vector, so that a trainer need not know the model."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Bools, Floats
from relgaze.models.distributions import Distribution


class Block(NamedTuple):
    """`rows` distributions of one family, with `size` mean parameters each."""

    distribution: Distribution
    rows: int
    size: int


class Statistics(NamedTuple):
    """Expected sufficient statistics. Their ratio is the maximum-likelihood estimate.

    Attributes:
        sums: (parameters,).
        counts: (distributions,). The expected number of observations of each.
    """

    sums: Floats
    counts: Floats


class ParameterSpace:
    """Blocks of distributions, laid end to end. The methods are `Distribution`'s, over all.

    Attributes:
        owners: (parameters,). The number of the distribution that each parameter belongs to.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = tuple(blocks)
        sizes = np.repeat([block.size for block in blocks], [block.rows for block in blocks])
        self.n_distributions = len(sizes)
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self._parameter_spans = _spans([block.rows * block.size for block in blocks])
        self._distribution_spans = _spans([block.rows for block in blocks])

    def split(self, vector: Floats) -> list[Floats]:
        """A (rows, size) view for each block."""
        return [
            vector[span].reshape(block.rows, block.size)
            for block, span in zip(self.blocks, self._parameter_spans, strict=True)
        ]

    def natural(self, means: Floats) -> tuple[Floats, Floats]:
        natural, log_partition = np.empty_like(means), np.empty(self.n_distributions)
        for block, part, out, span in zip(
            self.blocks, self.split(means), self.split(natural), self._distribution_spans,
            strict=True,
        ):  # fmt: skip
            out[:], log_partition[span] = block.distribution.natural(part)
        return natural, log_partition

    def is_valid(self, means: Floats) -> Bools:
        return self._each(lambda family: family.is_valid, means).astype(bool, copy=False)

    def project(self, means: Floats) -> Floats:
        return self._each(lambda family: family.project, means)

    def unconstrain(self, means: Floats) -> Floats:
        return self._each(lambda family: family.unconstrain, means)

    def constrain(self, coordinates: Floats) -> Floats:
        return self._each(lambda family: family.constrain, coordinates)

    def gradient(self, means: Floats, natural_gradient: Floats) -> Floats:
        return self._each(lambda family: family.gradient, means, natural_gradient)

    def information(self, means: Floats) -> Floats:
        return self._each(lambda family: family.information, means)

    def bounds(self) -> Floats:
        return np.hstack([np.tile(b.distribution.bounds(b.size), b.rows) for b in self.blocks])

    def _each(
        self, method: Callable[[Distribution], Callable[..., Floats | Bools]], *vectors: Floats
    ) -> Floats:
        blocks = zip(self.blocks, *map(self.split, vectors), strict=True)
        return np.concatenate([method(b.distribution)(*parts) for b, *parts in blocks], axis=None)


def _spans(lengths: Sequence[int]) -> list[slice]:
    """Adjacent slices of the given lengths."""
    return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
