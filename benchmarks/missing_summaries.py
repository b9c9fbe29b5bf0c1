"""Whether integrating missing summaries out beats filling them in, on the PASCAL table.

Run: python -m benchmarks.missing_summaries
"""

import numpy as np

from benchmarks.harness import pascal_batch, print_table
from benchmarks.pascal_accuracy import tested
from relgaze.data.arrays import Floats
from relgaze.models.evaluation.cross_validation import cross_validate
from relgaze.models.kernels import GaussianProcess, LargeMargin
from relgaze.models.kernels.missing import MultivariateGaussian
from relgaze.models.summaries.model import SummaryModel

DELETED = 0.2
SEED = 1
INTEGRATED = "Integrated out"
FILLED = ("Training mean", "Conditional mean")


def with_gaps(model_class: type[SummaryModel], treatment: str) -> type[SummaryModel]:
    """The model, with values deleted from its training and test rows. Each loses the same ones."""

    class WithGaps(model_class):
        def _fit(self, x, labels, batch):  # noqa: ANN001, ANN202
            x = deleted(x)
            self.measure = MultivariateGaussian.fit(x)
            return super()._fit(treated(x, treatment, self.measure), labels, batch)

        def _predict(self, x, batch):  # noqa: ANN001, ANN202
            return super()._predict(treated(deleted(x), treatment, self.measure), batch)

    return WithGaps


def deleted(x: Floats) -> Floats:
    return np.where(np.random.default_rng(len(x)).random(x.shape) < DELETED, np.nan, x)


def treated(x: Floats, treatment: str, measure: MultivariateGaussian) -> Floats:
    if treatment == "Training mean":
        return np.nan_to_num(x)
    if treatment == "Conditional mean":
        return measure.complete(x, np.zeros((1, 1, x.shape[1])))[0]
    return x


def main() -> None:
    batch = pascal_batch()
    for name, model_class in {"gp": GaussianProcess, "svm": LargeMargin}.items():
        models = {INTEGRATED: with_gaps(model_class, INTEGRATED), "None deleted": model_class}
        models |= {treatment: with_gaps(model_class, treatment) for treatment in FILLED}
        evaluation = cross_validate(batch, models, seed=SEED, n_jobs=1)
        print_table(
            f"{name}, with {DELETED:.0%} of the values deleted, less the same integrated out",
            ["Missing values", "Accuracy, points", "Log loss"],
            (
                [
                    each.model,
                    tested(each.accuracy, 1, 100, "+.1f"),
                    tested(each.log_loss, 1, 1, "+.3f"),
                ]
                for each in evaluation.comparisons
                if each.against == INTEGRATED
            ),
        )


if __name__ == "__main__":
    main()
