"""A decision tree as arrays of its branches and leaves."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.errors import InputError
from relgaze.models.base import StoredFields, stored_array

_Position = Annotated[int, Field(ge=0, lt=2**31)]


class StoredTree(StoredFields):
    """The fields that a `Tree` has in a model file."""

    feature: list[_Position]
    threshold: list[float]
    left: list[_Position]
    right: list[_Position]
    leaves: list[list[float]]
    missing_left: list[bool] | None = None


@dataclass(frozen=True, eq=False)
class Tree:
    """A decision tree, whose nodes are numbered from the root at 0: branches first, then leaves.

    Attributes:
        feature, threshold: (branches,). A row goes left if its feature is at most the threshold.
        left, right: (branches,). The next node.
        leaves: (branches + 1, outputs). Class probabilities, or a boosted tree's one score.
        missing_left: (branches,). Whether a row goes left if its feature is NaN.
    """

    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    leaves: Floats
    missing_left: Bools

    @classmethod
    def from_estimator(cls, estimator: Any) -> "Tree":
        """Export a `DecisionTreeClassifier` that was fitted without missing values."""
        tree = estimator.tree_
        return cls._from_nodes(
            tree.children_left < 0,
            tree.feature,
            tree.threshold,
            np.stack([tree.children_left, tree.children_right]),
            tree.value[:, 0],
            tree.missing_go_to_left,
        )

    @classmethod
    def from_booster_nodes(cls, nodes: NDArray[np.void]) -> "Tree":
        """Export one tree of a `HistGradientBoostingClassifier` without categorical features."""
        return cls._from_nodes(
            nodes["is_leaf"].astype(bool),
            nodes["feature_idx"],
            # A split of the missing from all the rest is at infinity, which JSON cannot hold.
            np.nan_to_num(nodes["num_threshold"]),
            np.stack([nodes["left"], nodes["right"]]),
            nodes["value"][:, None],
            nodes["missing_go_to_left"],
        )

    @classmethod
    def _from_nodes(
        cls,
        is_leaf: Bools,
        feature: Ints,
        threshold: Floats,
        children: Ints,
        values: Floats,
        missing_left: Ints,
    ) -> "Tree":
        renumbered = np.argsort(np.argsort(is_leaf, kind="stable"))
        left, right = renumbered[children[:, ~is_leaf]]
        return cls(
            feature=feature[~is_leaf],
            threshold=threshold[~is_leaf],
            left=left,
            right=right,
            leaves=values[is_leaf],
            missing_left=missing_left[~is_leaf].astype(bool),
        )

    @classmethod
    def from_stored(cls, stored: StoredTree, n_features: int, n_outputs: int) -> "Tree":
        """Check that every row would reach a leaf, and build the tree."""
        n = len(stored.feature)
        missing_left = [False] * n if stored.missing_left is None else stored.missing_left
        tree = cls(
            feature=np.array(stored.feature, np.int64),
            threshold=stored_array("a tree's threshold", stored.threshold, (n,)),
            left=stored_array("a tree's left", stored.left, (n,)).astype(np.int64),
            right=stored_array("a tree's right", stored.right, (n,)).astype(np.int64),
            leaves=stored_array("a tree's leaves", stored.leaves, (n + 1, n_outputs)),
            missing_left=stored_array("a tree's missing_left", missing_left, (n,)).astype(bool),
        )
        children = np.stack([tree.left, tree.right])
        if (children <= np.arange(n)).any() or (children > 2 * n).any():
            raise InputError("a tree's branches must lead to later nodes of that tree")
        if (tree.feature >= n_features).any():
            raise InputError(f"a tree's features must be below {n_features}")
        return tree

    def to_dict(self) -> dict[str, Any]:
        """Return the tree's arrays in the form that `StoredTree` reads."""
        return {name: array.tolist() for name, array in asdict(self).items()}

    def predict(self, rows: NDArray[np.floating[Any]]) -> Floats:
        """Return the (rows, outputs) values of the leaves that (rows, features) reach."""
        nodes = np.zeros(len(rows), np.int64)
        while len(moving := np.flatnonzero(nodes < len(self.feature))):
            at = nodes[moving]
            values = rows[moving, self.feature[at]]
            goes_left = (values <= self.threshold[at]) | (np.isnan(values) & self.missing_left[at])
            nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
        return self.leaves[nodes - len(self.feature)]
