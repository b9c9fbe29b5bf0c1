"""A batch's screens as chains of lines, with the gaze moves between neighbours."""

from dataclasses import dataclass

import numpy as np

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.crf.chain import Chains

EDGE_FEATURES = ("constant", "log_moves_down", "log_moves_up")

# Next to nothing passes through this many unread lines, so longer runs are cut to it.
_LONGEST_GAP = 10


@dataclass(frozen=True, eq=False)
class Lines:
    """A chain for each trial, from its top sentence to its bottom one.

    A line between those that holds no sequence is a hidden node.

    Attributes:
        nodes: (sequences,). Each one's node in `chains`.
        edge_features: (`EDGE_FEATURES`, nodes), of the edge from the node above.
    """

    chains: Chains
    nodes: Ints
    edge_features: Floats

    @classmethod
    def of(cls, batch: SequenceBatch) -> "Lines":
        """Sentences that begin on one line follow each other by their numbers."""
        trials, lines = batch.trial_numbers, batch.index["line"].to_numpy(np.int64)
        downward = np.lexsort((batch.index["sentence"].to_numpy(np.int64), lines, trials))
        is_first = np.diff(trials[downward], prepend=-1) != 0
        added = np.where(is_first, 1, np.diff(lines[downward], prepend=0).clip(1, _LONGEST_GAP + 1))
        chains = Chains(np.bincount(trials[downward], added).astype(np.int64))
        end_to_end = (added.cumsum() - 1)[np.argsort(downward)]

        features = np.ones((len(EDGE_FEATURES), added.sum()))
        features[1:, chains.places] = np.log1p(_moves(batch, end_to_end, added.sum()))
        return cls(chains, chains.places[end_to_end], features)


def _moves(batch: SequenceBatch, nodes: Ints, n_nodes: int) -> Ints:
    """(2, nodes). Moves of the gaze down into each node from the one above, and back up."""
    visited = batch.owners[batch.in_time_order()]
    path = nodes[visited]
    jumps = np.diff(path) * (np.diff(batch.trial_numbers[visited]) == 0)
    lower = np.maximum(path[:-1], path[1:])
    return np.stack([np.bincount(lower[jumps == jump], minlength=n_nodes) for jump in (1, -1)])
