"""The named models on the PASCAL table's new questions, and the tests of the thesis's claims.

Run: python -m benchmarks.pascal_accuracy
"""

from benchmarks.harness import pascal_batch, print_table
from relgaze.models.evaluation.cross_validation import cross_validate
from relgaze.models.evaluation.scoring import Difference, Estimate
from relgaze.models.hmm.relevance import DiscriminativeHMM
from relgaze.models.named import MODELS

# Each claim, and the pair of models that tests it.
CLAIMS = {
    ("hmm", "lda"): "The time series helps, as the thesis tests it",
    ("dhmm", "one state"): "The order of visits helps, other things equal",
    ("dhmm", "hmm"): "Discriminative training helps",
}


class OneState(DiscriminativeHMM):
    """`dhmm` with the same features and training, but blind to the order of its rows."""

    n_states = 1


def shown(estimate: Estimate, scale: float, style: str) -> str:
    value, low, high = (format(scale * x, style) for x in (estimate.value, *estimate.interval))
    return f"{value} ({low} to {high})"


def tested(difference: Difference, scale: float, style: str) -> str:
    estimate = Estimate(difference.difference, difference.interval)
    return f"{shown(estimate, scale, style)}, p = {difference.p:.2g}"


def main() -> None:
    models = {name: MODELS[name].model_class for name in ("majority", "layout", "lda", "hmm")}
    models |= {"one state": OneState, "dhmm": DiscriminativeHMM}
    evaluation = cross_validate(pascal_batch(), models)
    columns = [
        ("accuracy", 100, ".1f"),
        ("balanced_accuracy", 100, ".1f"),
        ("perplexity", 1, ".2f"),
        ("auc", 1, ".2f"),
    ]
    print_table(
        "Five folds of new questions",
        ["Model", "Accuracy, %", "Balanced, %", "Perplexity", "AUC, R against I"],
        (
            [name, *(shown(result.scores[score], *form) for score, *form in columns)]
            for name, result in evaluation.models.items()
        ),
    )
    pairs = {(each.model, each.against): each for each in evaluation.comparisons}
    print_table(
        "Paired differences",
        ["Claim", "Models", "Accuracy, points", "Log loss"],
        (
            [
                claim,
                " − ".join(pair),
                tested(pairs[pair].accuracy, 100, "+.1f"),
                tested(pairs[pair].log_loss, 1, "+.3f"),
            ]
            for pair, claim in CLAIMS.items()
        ),
    )


if __name__ == "__main__":
    main()
