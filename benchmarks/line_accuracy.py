"""How often fixations get the right line: on passages that people corrected, and simulated lists.

python -m benchmarks.line_accuracy [--sensitivity] [--plot FILE]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.harness import best_seconds, print_machine, print_table, shared_data
from benchmarks.simulated_lists import Fault, simulate_lists
from relgaze.analysis.lines import LineSettings, assign_lines, drift, moves

NEAREST = LineSettings(method="nearest")
PUBLISHED = {
    "JC": "one of the human correctors",
    **{name: f"{name} (published)" for name in ("slice", "warp", "cluster", "attach")},
}
LIST_FAULTS = {
    "none, noise 0.05": Fault(noise=0.05),
    "none": Fault(),
    "none, noise 0.25": Fault(noise=0.25),
    "offset 0.4": Fault(offset=0.4),
    "offset 0.7": Fault(offset=0.7),
    "slope 0.6": Fault(slope=0.6),
    "stretch 0.6": Fault(stretch=0.6),
    "creep 0.6": Fault(creep=0.6),
    "0.3 of each": Fault(offset=0.3, slope=0.3, stretch=0.3, creep=0.3),
}
VARIED = {
    drift: ["SLIPS", "USUAL_NOISE", "LEAST_NOISE", "LOOSE_SPREAD", "SLOPE_SPREAD", "CURVE_SPREAD"],
    moves: ["FORWARD_SACCADE", "LEAPS", "SWEEP_MARGIN", "OVERSHOOT", "LINGERS", "STRAY_AREA"],
}


def read_carr(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fixations, each with its agreed line (`gold`, 0 if discarded) and the others', and words."""
    fixations, truth, words = (
        pd.read_csv(folder / f"{name}.csv", encoding="utf-8")
        for name in ("fixations", "truth", "words")
    )
    # The halves take every other trial, so that each has adults and children.
    second_half = fixations.trial.isin(fixations.trial.unique()[1::2])
    return fixations.join(truth.drop(columns="trial")).assign(second_half=second_half), words


def trial_accuracy(fixations: pd.DataFrame, lines: pd.Series) -> pd.Series:
    """Per cent right in each trial. A discarded fixation is right only if we discard it too."""
    right = lines.fillna(0).astype(int) == fixations.gold
    return 100 * right.groupby(fixations.trial, sort=False).mean()


def list_accuracy(fixations: pd.DataFrame, lines: pd.Series) -> pd.Series:
    return trial_accuracy(fixations.rename(columns={"true_line": "gold"}), lines)


def _mean_and_worst(fixations: pd.DataFrame, lines: pd.Series) -> str:
    accuracy = trial_accuracy(fixations, lines.loc[fixations.index])
    return f"{accuracy.mean():.1f} / {accuracy.min():.1f}"


def _passage_rows(placed: pd.DataFrame, words: pd.DataFrame) -> Iterator[list[str]]:
    methods = {"hmm": placed.line, "nearest": assign_lines(placed, words, NEAREST).line}
    methods |= {title: placed[column] for column, title in PUBLISHED.items()}
    parts = placed, placed[~placed.second_half], placed[placed.second_half]
    for name, lines in methods.items():
        yield [name, *(_mean_and_worst(part, lines) for part in parts)]


def _confidence_rows(placed: pd.DataFrame, truth: str) -> Iterator[list[object]]:
    right = placed.line.fillna(0).astype(int) == placed[truth]
    bands = pd.cut(placed.line_confidence, [0, 0.7, 0.9, 0.99, 1])
    for band, rows in placed.groupby(bands, observed=True):
        stated, found = rows.line_confidence.mean(), right[rows.index].mean()
        yield [band, len(rows), f"{100 * stated:.1f}", f"{100 * found:.1f}"]


def _list_rows(every_placed: list[pd.DataFrame]) -> Iterator[list[object]]:
    for seed, (name, fault) in enumerate(LIST_FAULTS.items()):
        fixations, words = simulate_lists(300, fault, seed=seed)
        every_placed.append(placed := assign_lines(fixations, words))
        ours = list_accuracy(fixations, placed.line)
        nearest = list_accuracy(fixations, assign_lines(fixations, words, NEAREST).line)
        few = fixations.groupby("trial", sort=False).size() <= 5
        means = [
            f"{ours[part].mean():.1f} / {nearest[part].mean():.1f}" for part in (slice(None), few)
        ]
        yield [name, *means, f"{(ours > nearest).sum()} / {(ours < nearest).sum()}"]


def _sensitivity_rows(fixations: pd.DataFrame, words: pd.DataFrame) -> Iterator[list[str]]:
    def score(module: object, name: str, value: object) -> str:
        with patch.object(module, name, value):
            for table in (drift.offset_prior, drift._walks, drift._height_table):
                table.cache_clear()
            return _mean_and_worst(fixations, assign_lines(fixations, words).line)

    factors = 3 / 4, 5 / 4
    for module, names in VARIED.items():
        for name in names:
            yield [
                name,
                *(score(module, name, factor * getattr(module, name)) for factor in factors),
            ]
    for module, name, fields in [
        (drift, "CALIBRATIONS", ["spread", "wander", "memory", "loose"]),
        (moves, "STYLES", ["sweeps", "jumps", "glances"]),
    ]:
        for field in fields:
            scaled = [
                [
                    replace(one, **{field: factor * getattr(one, field)})
                    for one in getattr(module, name)
                ]
                for factor in factors
            ]
            yield [field, *(score(module, name, value) for value in scaled)]


def plot_worst(placed: pd.DataFrame, words: pd.DataFrame, path: Path) -> None:
    """The four worst trials, coloured by our line, with disagreements ringed."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(16, 12), layout="constrained")
    worst = trial_accuracy(placed, placed.line).nsmallest(4)
    for axes, (trial, accuracy) in zip(figure.subplots(2, 2).flat, worst.items(), strict=True):
        rows, boxes = placed[placed.trial == trial], words[words.trial == trial]
        lines = rows.line.fillna(0).astype(int)
        axes.hlines((boxes.top + boxes.bottom) / 2, boxes.left, boxes.right, color="0.85", lw=4)
        axes.plot(rows.x, rows.y, color="0.6", lw=0.5)
        axes.scatter(rows.x, rows.y, 18, [f"C{n % 4}" if n else "black" for n in lines], zorder=3)
        wrong = rows[lines != rows.gold]
        axes.scatter(wrong.x, wrong.y, 130, facecolors="none", edgecolors="black")
        axes.set(title=f"{trial}: {accuracy:.1f}% (black: discarded; ringed: wrong)")
        axes.invert_yaxis()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensitivity", action="store_true", help="also vary the constants")
    parser.add_argument("--plot", type=Path, help="draw the worst trials to this file")
    options = parser.parse_args()
    fixations, words = read_carr(shared_data() / "carr")

    placed = assign_lines(fixations, words)
    header = ["Method", "All 24 trials", "First half", "Second half"]
    print_table("Passages: mean / worst trial, %", header, _passage_rows(placed, words))
    ours, theirs = placed.line.isna(), placed.gold == 0
    both = (ours & theirs).sum()
    print(f"\nDiscarded by us {ours.sum()}, by people {theirs.sum()}, by both {both}.")
    if options.plot:
        plot_worst(placed, words, options.plot)

    lists: list[pd.DataFrame] = []
    header = ["Drift", "1 to 40 fixations", "1 to 5", "Trials better / worse"]
    print_table("Simulated lists: hmm / nearest, mean %", header, _list_rows(lists))

    header = ["Confidence", "Fixations", "Mean confidence, %", "Right, %"]
    print_table("Passages", header, _confidence_rows(placed, "gold"))
    pooled = pd.concat(lists, ignore_index=True)
    print_table("Simulated lists, all drifts", header, _confidence_rows(pooled, "true_line"))

    print()
    print_machine()
    for name, tables in {
        "passage": (fixations, words),
        "list": simulate_lists(200, Fault()),
    }.items():
        (seconds,) = best_seconds(lambda tables=tables: assign_lines(*tables), repeats=3)
        n_trials = tables[0].trial.nunique()
        size = np.round(len(tables[0]) / n_trials)
        print(f"{1000 * seconds / n_trials:.1f} ms for a {name} of {size:.0f} fixations")

    if options.sensitivity:  # Last, because it leaves the model's caches with varied constants.
        header = ["Constant", "× 3/4", "× 5/4"]
        print_table("Mean / worst trial, %", header, _sensitivity_rows(fixations, words))


if __name__ == "__main__":
    main()
