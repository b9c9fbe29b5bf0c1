"""The HMM kernel beside hmmlearn and dynamax, on two threads, and on longer and more sequences.

Run: python -m benchmarks.hmm_speed
"""

import os
import tracemalloc
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import best_seconds, pascal_batch, print_machine, print_table
from benchmarks.hmm_peers import Peer, gaussians, with_dynamax, with_hmmlearn
from relgaze._core.hmm import instruction_sets, multiply_add
from relgaze.data.arrays import Floats, Ints
from relgaze.models import HMMClassifier
from relgaze.models.hmm.kernel import PackedSequences, Topology
from relgaze.models.hmm.lanes import Column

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


def cpu_seconds(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    return best_seconds(*jobs, repeats=repeats, clock=process_time)


def seconds_per_iteration(*fits: tuple[Callable[[int], object], int]) -> list[float]:
    """For each (fit, n): the extra time that n more iterations take, over n."""
    times = cpu_seconds(*(partial(job, count) for job, n in fits for count in (1, 1 + n)))
    return [(times[2 * i + 1] - times[2 * i]) / n for i, (_, n) in enumerate(fits)]


def on_path(name: str, data: Data, iterations: int) -> None:
    os.environ["RELGAZE_INSTRUCTION_SET"] = name
    fit(data, iterations)
    del os.environ["RELGAZE_INSTRUCTION_SET"]


def checked_peers(data: Data) -> dict[str, Peer]:
    """It fails unless they reach our means and our probabilities."""
    start, peers = fit(data, 0), {}
    # dynamax cannot do without a weak prior on its Gaussians.
    for name, make, tolerance in ("hmmlearn", with_hmmlearn, 1e-8), ("dynamax", with_dynamax, 1e-3):
        peer = peers[name] = make(data[0], start)
        np.testing.assert_allclose(peer.fit(1), gaussians(fit(data, 1), "mean"), atol=tolerance)
        np.testing.assert_allclose(peer.predict_proba(), start.predict_proba(data[0]), atol=1e-6)
    return peers


def beside(peers_s: Sequence[float], ours_s: Sequence[float]) -> list[str]:
    """Each time, and for ours how many times as fast as the fastest peer that is."""
    ours = [f"{each * 1e3:.3g} ms, {min(peers_s) / each:.0f}×" for each in ours_s]
    return [*(f"{each * 1e3:,.1f} ms" for each in peers_s), *ours]


def one_iteration(data: Data, peers: Iterable[Peer]) -> list[str]:
    paths = [(partial(on_path, path, data), 100) for path in instruction_sets()]
    times = seconds_per_iteration(*((peer.fit, 3) for peer in peers), *paths)
    return beside(times[: -len(paths)], times[-len(paths) :])


def whole_calls(data: Data, peers: Collection[Peer]) -> list[str]:
    """Ours include checks, packing and k-means. The peers are handed their start for nothing."""
    fits = [partial(peer.fit, FIT_ITERATIONS) for peer in peers]
    predictions = [peer.predict_proba for peer in peers]
    ours = partial(fit, data, FIT_ITERATIONS), partial(fit(data, 0).predict_proba, data[0])
    cells = []
    for theirs, own in zip((fits, predictions), ours, strict=True):
        peers_s = cpu_seconds(*theirs, repeats=3)
        (ours_s,) = cpu_seconds(own, repeats=10)
        cells += [*beside(peers_s, [ours_s]), f"{peers_s[0] / ours_s:.0f}×"]
    return cells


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


def bound_by_memory(shapes: dict[str, Ints]) -> list[str]:
    """The rate of a pass that took no longer than to read its columns once."""
    arrays = [np.ones((lengths.sum(), 1 + N_FEATURES)) for lengths in shapes.values()]
    reads = [lambda array=array: [array.max() for _ in range(20)] for array in arrays]
    work = [20 * sum(OPERATIONS_A_ROW.values()) * len(array) for array in arrays]
    rates = np.divide(work, cpu_seconds(*reads, repeats=10)) / 1e9
    return ["Reading the columns alone", "", *(f"{rate:.0f}" for rate in rates)]


def twenty_passes(lengths: Ints) -> Callable[[], object]:
    sequences, labels = invent(lengths)
    columns = list(map(Column, [np.ones(lengths.sum()), *np.vstack(sequences).T]))
    packed = PackedSequences(Topology(3, 2, False), columns, N_FEATURES, lengths, labels)
    # Log probabilities and emission weights alike. Their values change no operation.
    weights = -np.random.default_rng(0).random(3 * (1 + 2 * (5 + 2 * N_FEATURES)))
    return lambda: [packed.run(weights, ["totals", "clamped"], False) for _ in range(20)]


def machine_gain(job: Callable[[int], object]) -> float:
    """What a second thread adds to a job in two halves. Two virtual cores may be one real one."""
    with ThreadPoolExecutor(1) as pool:

        def together() -> None:
            other = pool.submit(job, 1)
            job(0)
            other.result()

        one, two = best_seconds(lambda: (job(0), job(1)), together, repeats=10)
    return one / two


def on_two_threads(lengths: Ints) -> Iterator[list[str]]:
    data = invent(lengths)
    matrix, columns = np.ones((200, 200)), np.ones((2, lengths.sum() // 2, 1 + N_FEATURES))
    bounds = (
        lambda _: [matrix @ matrix for _ in range(50)],
        lambda half: columns[half].max(),
    )
    for trainer, n in (("em", 100), ("dem", 10)):
        best: dict[int, float] = {}
        results = []
        for n_threads in (1, 2) * 3:
            model = fit(data, n, trainer, n_threads)
            # The first entry includes the packing, which is done once.
            seconds = (model.history_.seconds[-1] - model.history_.seconds[0]) / n
            best[n_threads] = min(best.get(n_threads, np.inf), seconds)
            results.append(model.to_dict())
        same = "yes" if all(result == results[0] for result in results) else "NO"
        times = [f"{seconds * 1e3:.1f} ms" for seconds in best.values()]
        gains = [best[1] / best[2], *map(machine_gain, bounds)]
        yield [trainer, *times, *(f"{gain:.2f}×" for gain in gains), same]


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
    print_machine()
    pascal = pascal_batch().lengths
    shapes = {
        "2,664 of 4 steps": np.full(len(pascal), 4),
        "30 of 2,000 steps": np.full(30, 2000),
        "One of 20,000 steps a class": np.full(3, 20_000),
    }
    with threadpool_limits(1):
        data = {name: invent(lengths) for name, lengths in shapes.items()}
        peers = {name: checked_peers(each) for name, each in data.items()}
        names = list(next(iter(peers.values())))
        print_table(
            "One EM iteration on one thread, and how many times as fast as the fastest peer",
            ["Sequences", *names, *instruction_sets()],
            ([name, *one_iteration(data[name], peers[name].values())] for name in shapes),
        )
        print_table(
            f"Whole calls: a fit of {FIT_ITERATIONS} iterations, and prediction",
            [
                "Sequences",
                *(x for own in ("fit", "predict_proba") for x in (*names, own, "To hmmlearn")),
            ],
            ([name, *whole_calls(data[name], peers[name].values())] for name in shapes),
        )
        print_table(
            f"GFLOP/s at {sum(OPERATIONS_A_ROW.values())} operations a row, and share of the peak",
            ["Path", "Peak", *shapes],
            [*beside_the_peak(shapes), bound_by_memory(shapes)],
        )
        print_table(
            "One iteration on a million rows",
            [
                "Trainer",
                "1 thread",
                "2 threads",
                "Gain",
                "Gain of matrix products",
                "Gain of reading as much memory",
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
