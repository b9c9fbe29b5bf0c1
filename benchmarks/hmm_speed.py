"""The HMM kernel beside hmmlearn, on two threads, and on longer and more sequences.

Run: python -m benchmarks.hmm_speed
"""

import logging
import os
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import thread_time

import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from benchmarks.harness import best_seconds, pascal_batch, print_machine, print_table
from relgaze._core.hmm import instruction_sets, multiply_add
from relgaze.data.arrays import Floats, Ints
from relgaze.models import HMMClassifier
from relgaze.models.hmm.kernel import PackedSequences, Topology

N_FEATURES = 6
FIT_ITERATIONS = 20
# What a row of a joint pass needs with two states, a multiply-add counting as two. Padding,
# scaling, transfer matrices and the work done once a sequence are waste, and are not counted.
OPERATIONS_A_ROW = {
    "log densities": 2 * 4 * N_FEATURES,
    "their difference, and its exp": 1 + 30,
    "forward": 2 * 4 + 1,
    "backward, moves and posteriors": 2 + 2 * 3 + 2 * 4 + 2,
    "statistics": N_FEATURES + 2 * (1 + 4 * N_FEATURES),
}
Data = tuple[list[Floats], Ints]


def invent(lengths: Ints) -> Data:
    """Gaussian sequences in three overlapping classes."""
    random = np.random.default_rng(0)
    labels = np.arange(len(lengths)) % 3
    values = random.normal(size=(lengths.sum(), N_FEATURES))
    values += 0.02 * np.repeat(labels, lengths)[:, None]
    return np.split(values, lengths.cumsum()[:-1]), labels


def fit(data: Data, iterations: int, trainer: str = "em", n_threads: int = 1) -> HMMClassifier:
    settings = {"max_iter": iterations, "tol": 0, "n_threads": n_threads, "random_state": 0}
    return HMMClassifier(2, trainer, **settings).fit(*data)


def fit_hmmlearn(data: Data, start: HMMClassifier, iterations: int) -> list[GaussianHMM]:
    """The same model from the same start: one GaussianHMM for each class."""
    peers = []
    for c in range(3):
        own = data[0][c::3]
        peer = GaussianHMM(
            2, n_iter=iterations, tol=-np.inf, init_params="", implementation="scaling"
        )
        peer.covars_prior = 0
        peer.startprob_ = start.start_probabilities_[c]
        peer.transmat_ = start.transition_probabilities_[c]
        peer.means_ = np.column_stack([each["mean"][c] for each in start.emissions_])
        peer.covars_ = np.column_stack([each["variance"][c] for each in start.emissions_])
        peers.append(peer.fit(np.vstack(own), list(map(len, own))))
    return peers


def cpu_seconds(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    return best_seconds(*jobs, repeats=repeats, clock=thread_time)


def seconds_per_iteration(*fits: tuple[Callable[[int], object], int]) -> list[float]:
    """For each (fit, n): the extra time that n more iterations take, over n."""
    times = cpu_seconds(*(partial(job, count) for job, n in fits for count in (1, 1 + n)))
    return [(times[2 * i + 1] - times[2 * i]) / n for i, (_, n) in enumerate(fits)]


def on_path(name: str, data: Data, iterations: int) -> None:
    os.environ["RELGAZE_INSTRUCTION_SET"] = name
    fit(data, iterations)
    del os.environ["RELGAZE_INSTRUCTION_SET"]


def beside_hmmlearn(shapes: dict[str, Ints]) -> Iterator[list[str]]:
    for name, lengths in shapes.items():
        data = invent(lengths)
        start = fit(data, 0)
        means = [peer.means_[:, 0] for peer in fit_hmmlearn(data, start, 3)]
        np.testing.assert_allclose(fit(data, 3).emissions_[0]["mean"], means, rtol=1e-7)

        paths = [(partial(on_path, path, data), 100) for path in instruction_sets()]
        peer, *ours = seconds_per_iteration((partial(fit_hmmlearn, data, start), 3), *paths)
        yield [name, f"{peer * 1e3:.1f} ms", *(f"{t * 1e3:.3f} ms, {peer / t:.0f}×" for t in ours)]


def predict_hmmlearn(peers: list[GaussianHMM], sequences: list[Floats]) -> Floats:
    return softmax([[peer.score(sequence) for peer in peers] for sequence in sequences], axis=1)


def whole_calls(shapes: dict[str, Ints]) -> Iterator[list[str]]:
    """Ours include checks, packing and k-means. hmmlearn is handed its start for nothing."""
    for name, lengths in shapes.items():
        data = invent(lengths)
        start, model = fit(data, 0), fit(data, FIT_ITERATIONS)
        times = cpu_seconds(
            partial(fit_hmmlearn, data, start, FIT_ITERATIONS),
            partial(fit, data, FIT_ITERATIONS),
            partial(predict_hmmlearn, fit_hmmlearn(data, start, 1), data[0]),
            partial(model.predict_proba, data[0]),
            repeats=3,
        )
        pairs = zip(times[::2], times[1::2], strict=True)
        yield [name, *(f"{ours * 1e3:.1f} ms, {peer / ours:.1f}×" for peer, ours in pairs)]


def beside_the_peak(shapes: dict[str, Ints]) -> Iterator[list[str]]:
    """A joint pass, beside a loop of nothing but multiply-adds in registers."""
    for path in instruction_sets():
        os.environ["RELGAZE_INSTRUCTION_SET"] = path
        peak_loop = partial(multiply_add, path, 200_000, 0.5)
        passes = [twenty_passes(lengths) for lengths in shapes.values()]
        del os.environ["RELGAZE_INSTRUCTION_SET"]
        loop_s, *passes_s = cpu_seconds(peak_loop, *passes, repeats=10)
        peak = peak_loop()[0] / loop_s / 1e9
        work = [20 * sum(OPERATIONS_A_ROW.values()) * lengths.sum() for lengths in shapes.values()]
        rates = np.divide(work, passes_s) / 1e9
        yield [path, f"{peak:.0f}", *(f"{rate:.0f}, {rate / peak:.0%}" for rate in rates)]


def twenty_passes(lengths: Ints) -> Callable[[], object]:
    sequences, labels = invent(lengths)
    columns = [np.ones(lengths.sum()), *np.vstack(sequences).T]
    packed = PackedSequences(Topology(3, 2, False), columns, N_FEATURES, lengths, labels)
    # Log probabilities and emission weights alike. Their values change no operation.
    weights = -np.random.default_rng(0).random(3 * (1 + 2 * (5 + 2 * N_FEATURES)))
    return lambda: [packed.run(weights, ["totals", "clamped"], False) for _ in range(20)]


def machine_gain() -> float:
    """What a second thread adds to pure arithmetic. Two virtual cores may be one real one."""
    matrix = np.ones((200, 200))

    def multiply(n_threads: int) -> None:
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(lambda _: [matrix @ matrix for _ in range(50)], range(2)))

    one, two = best_seconds(partial(multiply, 1), partial(multiply, 2))
    return one / two


def on_two_threads(lengths: Ints) -> Iterator[list[str]]:
    data = invent(lengths)
    for trainer, n in (("em", 100), ("dem", 10)):
        best: dict[int, float] = {}
        results = []
        for n_threads in (1, 2) * 3:
            model = fit(data, n, trainer, n_threads)
            best[n_threads] = min(best.get(n_threads, np.inf), model.history_.seconds[-1] / n)
            results.append(model.to_dict())
        same = "yes" if all(result == results[0] for result in results) else "NO"
        times = [f"{seconds * 1e3:.1f} ms" for seconds in best.values()]
        yield [trainer, *times, f"{best[1] / best[2]:.2f}×", f"{machine_gain():.2f}×", same]


def dem_by_length(n_rows: int) -> Iterator[list[str]]:
    previous = None
    for length in (4, 40, 400, 4000):
        data = invent(np.full(n_rows // length, length))
        histories = [fit(data, 20, "dem").history_ for _ in range(3)]
        cost = min(history.seconds[-1] - history.seconds[0] for history in histories) / 20 / n_rows
        ratio = f"{cost / previous:.2f}" if previous else ""
        yield [f"{length:,}", f"{cost * 1e9:.0f} ns", f"{histories[0].passes[-1] - 1}", ratio]
        previous = cost


def memory_by_rows(lengths: Ints) -> Iterator[list[str]]:
    for copies in (1, 10, 100):
        data = invent(np.tile(lengths, copies))
        tracemalloc.start()
        fit(data, 2, "dem")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        n_rows = copies * lengths.sum()
        yield [f"{n_rows:,}", f"{peak / 1e6:.1f} MB", f"{peak / n_rows:.0f}"]


def main() -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print_machine()
    pascal = pascal_batch().lengths
    shapes = {
        "The PASCAL table's lengths": pascal,
        "30 of 2,000 steps": np.full(30, 2000),
        "One of 20,000 steps a class": np.full(3, 20_000),
    }
    with threadpool_limits(1):
        print_table(
            "One EM iteration on one thread",
            ["Sequences", "hmmlearn", *instruction_sets()],
            beside_hmmlearn(shapes),
        )
        print_table(
            "Whole calls on the fastest path, and how many times as fast as hmmlearn",
            ["Sequences", f"fit, {FIT_ITERATIONS} iterations", "predict_proba"],
            whole_calls(shapes),
        )
        print_table(
            f"GFLOP/s at {sum(OPERATIONS_A_ROW.values())} operations a row, and share of the peak",
            ["Path", "Peak", *shapes],
            beside_the_peak(shapes),
        )
        print_table(
            "One iteration on a million rows",
            [
                "Trainer",
                "1 thread",
                "2 threads",
                "Gain",
                "Gain of matrix products",
                "Identical model",
            ],
            on_two_threads(np.tile(pascal, 92)),
        )
        print_table(
            "One DEM iteration on 240,000 rows",
            ["Length", "Time a row", "Passes in 20 iterations", "Ratio to the row above"],
            dem_by_length(240_000),
        )
        print_table(
            "Arrays at the peak of a DEM fit",
            ["Rows", "Peak", "Bytes a row"],
            memory_by_rows(pascal),
        )


if __name__ == "__main__":
    main()
