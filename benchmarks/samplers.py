"""How well each sampler mixes on the PASCAL table, under each posterior, and at what cost.

Run: python -m benchmarks.samplers
"""

import warnings
from collections.abc import Iterator
from time import process_time

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from benchmarks.harness import pascal_batch, print_machine, print_table
from relgaze.models.features.emissions import visit_sequences
from relgaze.models.hmm.posterior import DiscriminativePosterior, JointPosterior
from relgaze.models.samplers.diagnostics import bulk_ess

# Metropolis gets four times the iterations that HMC has leapfrog steps.
SAMPLERS = {"HMC": {}, "Metropolis": {"sampler": "metropolis", "thin": 60}}
HEADER = [
    "Posterior", "Sampler", "Passes", "CPU seconds", "Divergences", "Worst R-hat",
    "Worst bulk ESS", "Worst tail ESS", "Median bulk ESS", "The same per 1,000 passes",
]  # fmt: skip


def rows() -> Iterator[list[object]]:
    batch = pascal_batch()
    sequences, labels = visit_sequences(batch), batch.index["label"].to_numpy(str)
    for named in (DiscriminativePosterior, JointPosterior):
        estimator = named().estimator(batch)
        for name, settings in SAMPLERS.items():
            model = clone(estimator).set_params(n_kept=10**6, **settings)
            began = process_time()
            model.fit(sequences, labels)
            seconds, worst, passes = (
                process_time() - began,
                model.diagnostics_,
                model.chains_.passes,
            )
            draws = model.predict_draws(sequences)
            median = np.median(bulk_ess(draws.reshape(model.n_chains, model.n_draws, -1)))
            yield [
                f"{model.posterior}, prior {model.prior_strength:g}",
                name,
                f"{passes:,}",
                f"{seconds:.0f}",
                worst.divergences,
                f"{worst.r_hat:.2f}",
                *(f"{size:.0f}" for size in (worst.bulk_ess, worst.tail_ess, median)),
                f"{1000 * median / passes:.1f}",
            ]


def main() -> None:
    print_machine()
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The table shows it.
        print_table("Four chains on the whole table", HEADER, rows())


if __name__ == "__main__":
    main()
