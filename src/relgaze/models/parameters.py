"""A model's parameters as one flat vector, so that a trainer need not know the model."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Bools, Floats
from relgaze.models.distributions import Distribution


class ParameterBlock(NamedTuple):
    """A block of `rows` distributions of one family, with `size` mean parameters each."""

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

    def __init__(self, blocks: Sequence[ParameterBlock]) -> None:
        self.blocks = tuple(blocks)
        sizes = np.repeat([block.size for block in blocks], [block.rows for block in blocks])
        self.n_distributions = len(sizes)
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self._parameter_spans = _spans([block.rows * block.size for block in blocks])
        # On small models NumPy's calls cost more than their work, so like blocks share them.
        alike = groupby(blocks, lambda block: (block.distribution, block.size))
        runs = [
            ParameterBlock(family, sum(b.rows for b in run), size) for (family, size), run in alike
        ]
        self._runs = [
            (run.distribution, (run.rows, run.size), span, rows)
            for run, span, rows in zip(
                runs,
                _spans([run.rows * run.size for run in runs]),
                _spans([run.rows for run in runs]),
                strict=True,
            )
        ]

    def split(self, vector: Floats) -> list[Floats]:
        """Split a vector of parameters into a (rows, size) view for each block."""
        return [
            vector[span].reshape(block.rows, block.size)
            for block, span in zip(self.blocks, self._parameter_spans, strict=True)
        ]

    def natural(self, means: Floats) -> tuple[Floats, Floats]:
        natural, log_partition = np.empty(len(means)), np.empty(self.n_distributions)
        for family, shape, span, rows in self._runs:
            part, log_partition[rows] = family.natural(means[span].reshape(shape))
            natural[span] = part.ravel()
        return natural, log_partition

    def is_valid(self, means: Floats) -> Bools:
        return self._each(lambda family: family.is_valid, means).astype(bool, copy=False)

    def project(self, means: Floats) -> Floats:
        projected = np.empty(len(means))
        for family, shape, span, _ in self._runs:
            projected[span] = family.project(means[span].reshape(shape)).ravel()
        return projected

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
        results = [
            method(family)(*[vector[span].reshape(shape) for vector in vectors])
            for family, shape, span, _ in self._runs
        ]
        return np.concatenate(results, axis=None)


def _spans(lengths: Sequence[int]) -> list[slice]:
    """Return adjacent slices of the given lengths."""
    return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
