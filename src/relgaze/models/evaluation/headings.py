"""How scores are shown, in the terminal and in the report alike."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from relgaze.models.evaluation.metrics import auc_class
from relgaze.models.evaluation.ranking import sought_class


class Shown(NamedTuple):
    """How a score is shown: under a heading, times a factor, to some decimals."""

    heading: str
    factor: int = 1
    decimals: int = 2

    def text(self, value: float) -> str:
        """Return a value of the score as it is printed."""
        return f"{self.factor * value:.{self.decimals}f}"


OVER_SENTENCES = ("accuracy", "balanced_accuracy", "perplexity", "auc")
OVER_ITEMS = (
    "accuracy_by_item",
    "ranked_first_by_item",
    "reciprocal_rank_by_item",
    "choice_perplexity_by_item",
)
BY_READERS = ("accuracy", "perplexity", "auc", "ranked_first")


def headings(
    wanted: Sequence[str], present: Collection[str], classes: Sequence[str]
) -> dict[str, Shown]:
    """Return how to show those of the `wanted` scores that are `present`."""
    first = "Answer first %" if sought_class(classes) == "C" else "An R first %"
    forms = {
        "accuracy": Shown("Accuracy %", 100, 1),
        "balanced_accuracy": Shown("Balanced acc. %", 100, 1),
        "perplexity": Shown("Perplexity"),
        "auc": Shown(f"AUC, {auc_class(classes)} against I"),
        "ranked_first": Shown(first, 100, 1),
        "reciprocal_rank": Shown("Reciprocal rank"),
        "choice_perplexity": Shown("Choice perpl."),
    }
    return {name: forms[name.removesuffix("_by_item")] for name in wanted if name in present}
