"""How far the default detector's fixations start, end and last from other accounts of them.

python -m benchmarks.fixation_bias
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.fixation_agreement import (
    CODERS,
    UNSTEADY,
    Damage,
    degrade,
    ours,
    read_lund,
    reading_fixations,
)
from benchmarks.harness import print_table
from tests.invented_gaze import SCREEN, invented_reading

EDGES = ["start_ms", "end_ms"]
LEAST_OVERLAP_MS = 20


def coded_fixations(lund: pd.DataFrame, coder: str) -> pd.DataFrame:
    """A coder's fixations, which like ours reach halfway to the neighbouring samples."""
    coded = []
    for name, trial in lund.groupby("trial"):
        time_ms = trial["time_ms"].to_numpy()
        bounds = np.r_[time_ms[0], (time_ms[1:] + time_ms[:-1]) / 2, time_ms[-1]]
        changes = np.flatnonzero(np.diff(np.r_[0, trial[coder] == 1, 0]))
        coded.append(pd.DataFrame(bounds[changes].reshape(-1, 2), columns=EDGES).assign(trial=name))
    return pd.concat(coded)


def bias(found: pd.DataFrame, *references: pd.DataFrame) -> list[str]:
    """Ours less theirs, where two fixations overlap only each other; then the counts."""
    errors, n_split = [], 0
    by_trial = {name: trial[EDGES].to_numpy() for name, trial in found.groupby("trial")}
    for reference in references:
        for name, trial in reference.groupby("trial"):
            theirs, own = trial[EDGES].to_numpy(), by_trial.get(name, np.empty((0, 2)))
            overlap_ms = np.minimum(theirs[:, 1:], own[:, 1]) - np.maximum(theirs[:, :1], own[:, 0])
            meets = overlap_ms > LEAST_OVERLAP_MS
            parts = meets.sum(axis=1, keepdims=True)
            rows, columns = np.nonzero(meets & (parts == 1) & (meets.sum(axis=0) == 1))
            errors.append(own[columns] - theirs[rows])
            n_split += (parts > 1).sum()
    onset, offset = np.concatenate(errors).T
    duration = offset - onset
    figures = [np.median(onset), np.median(offset), np.median(duration), duration.mean()]
    n_theirs = sum(map(len, references))
    return [
        *(f"{round(figure):+d}" for figure in figures),
        f"{len(found) * len(references) / n_theirs:.2f}",
        f"{n_split / n_theirs:.0%}",
    ]


def rows() -> Iterator[list[str]]:
    lund = read_lund()
    coded = [coded_fixations(lund, coder) for coder in CODERS]
    yield ["Lund coders, as recorded", *bias(ours()(lund), *coded)]
    for damage in [Damage(60, 0, 0), Damage(300, 0.5, 0.15), Damage(60, 0.5, 0.15), *UNSTEADY]:
        name = f"Lund coders, {damage.rate_hz} Hz"
        if damage.noise_deg:
            name += f", {damage.noise_deg}° {damage.kind}, {damage.loss:.0%} loss"
        yield [name, *bias(ours()(degrade(lund, damage)), *coded)]
    for name, found, theirs in reading_fixations():
        yield [name, *bias(found, theirs)]
    for saccades in ("instant", "smooth"):
        for rate_hz, noise_deg in ((250, 0.02), (60, 0.02), (60, 0.3)):
            samples, truth = invented_reading(
                rate_hz, noise_deg, 200, instant=saccades == "instant"
            )
            name = f"Simulated {saccades} saccades, {rate_hz} Hz, {noise_deg}°"
            yield [name, *bias(ours(screen=SCREEN)(samples), truth.assign(trial="1"))]


def main() -> None:
    print_table(
        "The adaptive detector less the reference, in ms",
        ["Reference", "Onset", "Offset", "Duration", "Duration, mean", "Count ratio", "Split"],
        rows(),
    )


if __name__ == "__main__":
    main()
