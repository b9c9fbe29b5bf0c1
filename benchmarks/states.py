"""Processing states: the simulated reader's against its true ones, and those of real readers.

Run: python -m benchmarks.states [simulated] [pascal] [g-rel]
"""

import math
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any
from unittest.mock import patch

import pandas as pd

from benchmarks.corpora import grel
from benchmarks.harness import FIGURES, ROOT, print_machine, print_table, shared_data
from relgaze.errors import InputWarning
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.report.figures import save_figure
from relgaze.report.states_figures import draw_occupancy, state_styles
from relgaze.workflows.session import run_session
from relgaze.workflows.states import States, find_states

# Not S01 to S08, on whom the emissions and the price of a state were settled.
READERS = ("T01", "T02", "T03", "T04")
NAMES = ("scanning", "reading", "deciding")
_COLUMNS = {
    "share": ".0%",
    "fixation_ms": ".0f",
    "saccade_words": ".1f",
    **dict.fromkeys(("forward", "backward", "next_line", "seen_before", "starts", "ends"), ".0%"),
}


def simulate(study: Path, task: str, readers: Sequence[str]) -> pd.DataFrame:
    """Run the readers in the study, and return their true fixations."""
    shutil.copytree(ROOT / "stimuli", study / "stimuli", dirs_exist_ok=True)
    truths = []
    for reader in readers:
        start = SimulatedTracker.__init__
        with patch.object(SimulatedTracker, "__init__", autospec=True, side_effect=start) as made:
            run_session(study, reader, task, tracker="simulated", headless=True, speed=math.inf)
        truths.append(made.call_args.args[0].true_fixations().assign(participant=reader))
    return pd.concat(truths)


def with_true_states(fixations: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """The fixations that have a state, with the `true` one at each one's middle."""
    found = fixations.dropna(subset="state")
    found = found.assign(at_ms=(found["start_ms"] + found["end_ms"]) / 2)
    true = truth.assign(at_ms=truth["start_ms"], true=truth["state"])
    sides = (
        table.astype({"participant": object, "at_ms": float}).sort_values("at_ms")
        for table in (found, true[["participant", "at_ms", "true"]])
    )
    return pd.merge_asof(*sides, on="at_ms", by="participant")


def recovery(folder: Path, predictions: dict[str, States]) -> Iterator[list[object]]:
    for task in ("question", "search", "titles"):
        truth = simulate(folder / task, task, READERS)
        found = find_states(folder / task, n_jobs=1)
        if found.fit.prediction:
            predictions[f"Simulated, `{task}`"] = found
        both = with_true_states(found.tables["fixations"], truth)
        agrees = both["name"].fillna("") == both["true"]
        yield [
            f"`{task}`",
            f"{len(both):,}",
            ", ".join(found.tables["states"]["name"].fillna("unnamed")),
            _gains(found),
            f"{agrees.mean():.0%}",
            f"{both['true'].value_counts(normalize=True).max():.0%}",
            *(
                f"{agrees[both['true'] == name].mean():.0%} / "
                f"{agrees[both['name'].fillna('') == name].mean():.0%}"
                for name in NAMES
            ),
        ]


def real(name: str, source: Path, out: Path) -> States:
    """Print the states that are chosen, and the best three if those are not they."""
    began = process_time()
    found = find_states(source, out, n_jobs=1)
    print(f"\n{name}: {process_time() - began:.0f} s of CPU. Gains: {_gains(found)}.", end=" ")
    print(f"Close rivals: {found.summary['close_rivals']}")
    fits = {"chosen": found}
    if found.summary["n_states"] != len(NAMES):
        fits["three"] = find_states(source, out, numbers=[len(NAMES)], n_jobs=1)
    for which, fit in fits.items():
        rows = (
            [f"{state['state']} {state['name'] or 'unnamed'}"]
            + [format(state[column], form) for column, form in _COLUMNS.items()]
            for state in fit.summary["states"]
        )
        print_table(f"{name}, {which}", ["State", *_COLUMNS], rows)
    return found


def _gains(found: States) -> str:
    return ", ".join(f"{gain:.3f}" for gain in found.tables["selection"]["gain"][1:])


def _scores(of: dict[str, Any]) -> str:
    low, high = of["intervals"]["accuracy"]
    return f"{of['accuracy']:.0%} ({100 * low:.0f} to {100 * high:.0f}), {of['perplexity']:.2f}"


def main(parts: Sequence[str]) -> None:
    warnings.simplefilter("ignore", InputWarning)
    print_machine()
    predictions: dict[str, States] = {}
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if "simulated" in parts:
            header = ["Task", "Fixations", "States", "Gains", "Agreement", "Commonest", *NAMES]
            print_table("Recovery (recall / precision)", header, recovery(folder, predictions))
        if "pascal" in parts:
            found = real("PASCAL", shared_data() / "pascal" / "eye_movements.csv", folder / "out")
            figure = draw_occupancy(found.tables["occupancy"], state_styles(found.tables["states"]))
            save_figure(figure, FIGURES / "states_pascal.png")
        if "g-rel" in parts:
            predictions["g-REL"] = real("g-REL", grel(folder).path, folder / "out")
    print_table(
        "The condition: accuracy (95% interval), perplexity",
        ["Data", "Majority", "Logistic", "HMM"],
        (
            [name, *map(_scores, found.summary["prediction"]["models"].values())]
            for name, found in predictions.items()
        ),
    )


if __name__ == "__main__":
    main(sys.argv[1:] or ("simulated", "pascal", "g-rel"))
