"""Forward-backward on many short chains at once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Floats, Ints

# No pair of classes is rarer than this beside the commonest, so that no step's sum underflows.
_SMALLEST_FACTOR = 1e-100


class Marginals(NamedTuple):
    """The summed log partition function of all chains, and its gradients.

    Attributes:
        nodes: (classes, nodes).
        edges: (classes above, classes, nodes), for the edge into each node; 0 if it has none.
    """

    log_partition: float
    nodes: Floats
    edges: Floats


class LinearChains:
    """Chains of given lengths, stored by depth: all first nodes, then all second nodes, and so on.

    Longer chains come first within a depth, so each step of a pass works on two plain slices.

    Attributes:
        places: (nodes,). Where each node is stored, with the chains laid end to end as given.
    """

    def __init__(self, lengths: Ints) -> None:
        depths = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        self.places: Ints = np.argsort(np.lexsort((-np.repeat(lengths, lengths), depths)))
        starts = np.append(0, np.bincount(depths, minlength=1).cumsum()).tolist()
        self._firsts = slice(0, starts[1])
        self._steps = [
            (slice(above, above + end - start), slice(start, end))
            for above, (start, end) in zip(starts, pairwise(starts[1:]), strict=False)
        ]

    def marginals(self, unary: Floats, pairs: Floats) -> Marginals:
        """Compute the marginals from log potentials that are shaped as in `Marginals`.

        A unary potential of -inf rules a class out.
        """
        unary_tops, pair_tops = unary.max(axis=0), pairs.max(axis=(0, 1))
        factors = np.exp(unary - unary_tops)
        edges = np.maximum(np.exp(pairs - pair_tops), _SMALLEST_FACTOR) * factors

        # forward(j) = sum_i forward_above(i) edge(i, j) / scale, which sums to 1 at each node.
        forward, scales = factors, factors.sum(axis=0)
        forward[:, self._firsts] /= scales[self._firsts]
        for above, here in self._steps:
            arriving = np.einsum("in,ijn->jn", forward[:, above], edges[:, :, here])
            scales[here] = arriving.sum(axis=0)
            forward[:, here] = arriving / scales[here]

        # backward_above(i) = sum_j edge(i, j) backward(j) / scale.
        backward = np.ones_like(forward)
        for above, here in reversed(self._steps):
            edges[:, :, here] *= backward[:, here] / scales[here]
            backward[:, above] = edges[:, :, here].sum(axis=1)
            edges[:, :, here] *= forward[:, None, above]
        edges[:, :, self._firsts] = 0

        taken_out = unary_tops.sum() + pair_tops[self._firsts.stop :].sum()
        return Marginals(float(np.log(scales).sum() + taken_out), forward * backward, edges)
