"""Which distributions an HMM has, and where each lies among its parameters and the kernel's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relgaze.data.arrays import Floats, Ints
from relgaze.models.distributions import Categorical, Emission
from relgaze.models.families import Term
from relgaze.models.hmm.kernel import Topology
from relgaze.models.hmm.observations import Columns
from relgaze.models.parameters import ParameterBlock, ParameterSpace, Statistics


class HMMParameters(NamedTuple):
    """The mean parameters of all classes' HMMs, by name.

    Attributes:
        classes: (classes,).
        starts: (classes, states).
        moves: (classes, states, outcomes). With an end state, the last outcome is to end.
        emissions: (classes, states, size) for each term.
    """

    classes: Floats
    starts: Floats
    moves: Floats
    emissions: Sequence[Floats]


@dataclass(frozen=True, eq=False)
class Structure:
    """An HMM for each class, without the values of its parameters."""

    topology: Topology
    terms: Sequence[Term]
    variance_floor: float

    @cached_property
    def term_groups(self) -> list[list[int]]:
        """Return the numbers of the terms in each emission block.

        Like terms are computed together.
        """
        keys = [(term.kind, term.size) for term in self.terms]
        return [list(group) for _, group in groupby(range(len(keys)), keys.__getitem__)]

    @cached_property
    def emission_families(self) -> list[Emission]:
        """Return the distribution of each emission block."""
        return [self.terms[g[0]].distribution(self.variance_floor) for g in self.term_groups]

    @cached_property
    def space(self) -> ParameterSpace:
        """Lay out three blocks for the chain, then (classes, states, terms) rows for each group."""
        n_classes, n_states, end_state = self.topology
        blocks = [
            ParameterBlock(Categorical(), 1, n_classes),
            ParameterBlock(Categorical(), n_classes, n_states),
            ParameterBlock(Categorical(), n_classes * n_states, n_states + end_state),
        ]
        for family, group in zip(self.emission_families, self.term_groups, strict=True):
            rows = n_classes * n_states * len(group)
            blocks.append(ParameterBlock(family, rows, self.terms[group[0]].size))
        return ParameterSpace(blocks)

    def flatten(self, named: HMMParameters) -> NDArray[Any]:
        """Join the model's parameters into one vector, in the order of `space`."""
        emissions = [np.stack([named.emissions[i] for i in g], axis=2) for g in self.term_groups]
        return np.concatenate([named.classes, named.starts, named.moves, *emissions], axis=None)

    def unflatten(self, parameters: Floats) -> HMMParameters:
        """Split a vector from `flatten` into the model's parameters."""
        shape = self.topology[:2]
        classes, starts, moves, *blocks = self.space.split(parameters)
        emissions = [
            term
            for block in blocks
            for term in np.moveaxis(block.reshape(*shape, -1, block.shape[1]), 2, 0)
        ]
        return HMMParameters(classes[0], starts, moves.reshape(*shape, -1), emissions)

    def describe(self, emissions: Sequence[Floats], n_features: int) -> list[dict[str, Floats]]:
        """Return each feature's parameters by name, in its own units, from each term's means."""
        described: list[dict[str, Floats]] = [{} for _ in range(n_features)]
        for term, means in zip(self.terms, emissions, strict=True):
            described[term.feature].update(term.describe(means))
        return described


class KernelLayout:
    """Translates between a structure's parameters and the kernel's weights, for given columns.

    The column that is 1 where a term is observed carries the term's log partition function. So a
    missing value adds nothing: it is integrated out.
    """

    def __init__(self, structure: Structure, data: Columns) -> None:
        self._structure, self._space = structure, structure.space
        n_classes, n_states, end_state = structure.topology
        shape = (n_classes, n_states)
        self._score_columns = _score_columns(structure, data)

        weights = _numbered(
            (n_classes,), shape, (*shape, n_states + 1), (*shape, data.n_statistics)
        )
        classes, starts, moves, emissions = weights
        chain = (classes, starts, moves[..., : n_states + end_state])
        self._n_weights = sum(part.size for part in weights)
        statistics = [emissions[..., places] for places in data.statistics_of_terms]
        self._weight_of_parameter = structure.flatten(HMMParameters(*chain, statistics))

        # A chain distribution's count is the sum of its outcomes'. A term's is one column's.
        n_chain = sum(part.size for part in chain)
        counting = [emissions[..., data.counts_of_terms[group]] for group in structure.term_groups]
        self._counting_weights = np.concatenate([*chain, *counting], axis=None)
        self._counted = np.concatenate(
            [
                self._space.owners[:n_chain],
                np.arange(self._space.owners[n_chain - 1] + 1, self._space.n_distributions),
            ]
        )

        *chain_groups, states = _numbered((1,), (n_classes,), shape, shape)
        term_groups = [states.repeat(len(group)) for group in structure.term_groups]
        self.curvature_groups = np.concatenate([*chain_groups, *term_groups], axis=None)

    def weights(self, natural: Floats, log_partition: Floats) -> Floats:
        """Return the kernel's weights."""
        weights = np.bincount(
            self._counting_weights, -log_partition[self._counted], self._n_weights
        ).astype(np.float64, copy=False)
        weights[self._weight_of_parameter] = natural
        return weights

    def statistics(self, by_weight: Floats) -> Statistics:
        """Return the kernel's expected statistics, in the order of the parameters."""
        counts = np.bincount(self._counted, by_weight[self._counting_weights])
        return Statistics(by_weight[self._weight_of_parameter], counts.astype(float, copy=False))

    def scores(self, parameters: Floats) -> tuple[Ints, Floats]:
        """Return the kernel's `score_columns` and `score_weights`."""
        n_units = self._structure.topology.n_classes * self._structure.topology.n_states
        families, means = self._structure.emission_families, self._space.split(parameters)[3:]
        blocks = zip(families, means, strict=True)
        weights = [family.score_weights(m).reshape(n_units, -1, 3) for family, m in blocks]
        return self._score_columns, np.hstack([np.empty((n_units, 0, 3)), *weights])


def _score_columns(structure: Structure, data: Columns) -> Ints:
    """Return the column that counts each one's term, and the one that it weighs.

    The shape is (score components, 2).
    """
    statistics = [
        (data.counts_of_terms[number], data.statistics_of_terms[number][own])
        for family, group in zip(structure.emission_families, structure.term_groups, strict=True)
        for number in group
        for own in family.score_statistics(structure.terms[number].size)
    ]
    return np.array(statistics, np.int64).reshape(-1, 2) - data.n_squares


def _numbered(*shapes: tuple[int, ...]) -> list[NDArray[Any]]:
    """Make arrays of the given shapes, which count upward from 0, one after another."""
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    parts = np.split(np.arange(ends[-1]), ends[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
