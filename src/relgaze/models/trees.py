"""A fitted scikit-learn decision tree as plain arrays, so that a model file needs no pickle."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError
from relgaze.models.base import Stored, stored_array

_Position = Annotated[int, Field(ge=0, lt=2**31)]


class StoredTree(Stored):
    """A `Tree` in JSON."""

    feature: list[_Position]
    threshold: list[float]
    left: list[_Position]
    right: list[_Position]
    leaves: list[list[Annotated[float, Field(ge=0, le=1)]]]


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered with the branches first, from the root at 0, and then the leaves.

    Attributes:
        feature, threshold: (branches,). A row goes left if its feature is at most the threshold.
        left, right: (branches,). The next node.
        leaves: (branches + 1, classes). Class probabilities.
    """

    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    leaves: Floats

    @classmethod
    def from_estimator(cls, estimator: Any) -> "Tree":
        """Export a `DecisionTreeClassifier` that was fitted without missing values."""
        tree = estimator.tree_
        is_leaf = tree.children_left < 0
        renumbered = np.argsort(np.argsort(is_leaf, kind="stable"))
        return cls(
            feature=tree.feature[~is_leaf],
            threshold=tree.threshold[~is_leaf],
            left=renumbered[tree.children_left[~is_leaf]],
            right=renumbered[tree.children_right[~is_leaf]],
            leaves=tree.value[is_leaf, 0],
        )

    @classmethod
    def from_stored(cls, stored: StoredTree, n_features: int, n_classes: int) -> "Tree":
        """Check that every row would reach a leaf, and build the tree."""
        n = len(stored.feature)
        tree = cls(
            feature=np.array(stored.feature, np.int64),
            threshold=stored_array("a tree's threshold", stored.threshold, (n,)),
            left=stored_array("a tree's left", stored.left, (n,)).astype(np.int64),
            right=stored_array("a tree's right", stored.right, (n,)).astype(np.int64),
            leaves=stored_array("a tree's leaves", stored.leaves, (n + 1, n_classes)),
        )
        children = np.stack([tree.left, tree.right])
        if (children <= np.arange(n)).any() or (children > 2 * n).any():
            raise InputError("a tree's branches must lead to later nodes of that tree")
        if (tree.feature >= n_features).any():
            raise InputError(f"a tree's features must be below {n_features}")
        if not np.allclose(tree.leaves.sum(axis=1), 1):
            raise InputError("the probabilities in a tree's leaf must sum to 1")
        return tree

    def to_dict(self) -> dict[str, Any]:
        """What `StoredTree` reads."""
        return {name: array.tolist() for name, array in asdict(self).items()}

    def predict_proba(self, rows: Floats) -> Floats:
        """(rows, classes), from (rows, features)."""
        values = rows.astype(np.float32)  # as scikit-learn compares them
        nodes = np.zeros(len(rows), np.int64)
        while len(moving := np.flatnonzero(nodes < len(self.feature))):
            at = nodes[moving]
            goes_left = values[moving, self.feature[at]] <= self.threshold[at]
            nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
        return self.leaves[nodes - len(self.feature)]
