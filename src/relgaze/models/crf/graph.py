"""A batch's screens as chains of sentences, with the gaze moves between neighbours."""

from dataclasses import dataclass

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.crf.chain import LinearChains
from relgaze.models.features.layout import reading_order
from relgaze.models.features.visits import Visits

EDGE_FEATURES = ("constant", "log_moves_down", "log_moves_up")

# Next to nothing passes through this many unread sentences, so longer runs are cut to it.
_LONGEST_GAP = 10


@dataclass(frozen=True, eq=False)
class Graph:
    """A chain for each trial, from its first sentence to its last in reading order.

    A position between those that holds no sequence is a hidden node.

    Attributes:
        nodes: (sequences,). Each one's node in `chains`.
        edge_features: (`EDGE_FEATURES`, nodes), of the edge from the node before.
    """

    chains: LinearChains
    nodes: Ints
    edge_features: Floats

    @classmethod
    def of(cls, batch: SequenceBatch) -> "Graph":
        """Link the sentences of each of a batch's trials."""
        visits, order = Visits.of(batch), reading_order(batch)
        trials, positions = visits.trial_numbers[order], visits.positions[order]
        is_first = np.diff(trials, prepend=-1) != 0
        added = np.where(is_first, 1, np.diff(positions, prepend=0).clip(1, _LONGEST_GAP + 1))
        chains = LinearChains(np.bincount(trials, added).astype(np.int64))
        end_to_end = (added.cumsum() - 1)[np.argsort(order)]

        features = np.ones((len(EDGE_FEATURES), added.sum()))
        features[1:, chains.places] = np.log1p(_moves(visits, end_to_end, added.sum()))
        return cls(chains, chains.places[end_to_end], features)


def _moves(visits: Visits, nodes: Ints, n_nodes: int) -> Ints:
    """Count the gaze's moves into each node from the one before, and back, as (2, nodes).

    Unlike `Visits.move_in`, they count across a gap in the steps, as model files expect.
    """
    path = nodes[visits.sentence]
    jumps = np.diff(path) * (np.diff(visits.trial) == 0)
    later = np.maximum(path[:-1], path[1:])
    return np.stack([np.bincount(later[jumps == jump], minlength=n_nodes) for jump in (1, -1)])
