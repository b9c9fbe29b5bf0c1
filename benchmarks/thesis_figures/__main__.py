"""Regenerate the figures and tables of docs/results/thesis.md.

Run: python -m benchmarks.thesis_figures [borders] [convergence] [learning]
"""

import sys
from time import process_time

from threadpoolctl import threadpool_limits

from benchmarks.harness import FIGURES, print_machine
from benchmarks.thesis_figures import borders, convergence, learning
from relgaze.errors import unknown_choice
from relgaze.report.figures import house_style, save_figure

PARTS = {"borders": borders, "convergence": convergence, "learning": learning}


def main(names: list[str]) -> None:
    for name in names:
        if name not in PARTS:
            raise SystemExit(str(unknown_choice("figure", name, PARTS)))
    print_machine()
    with threadpool_limits(1), house_style():
        for name in names or PARTS:
            save_figure(PARTS[name].run(), FIGURES / f"thesis_{name}.png")
    print(f"\n{process_time():.0f} s of CPU. The figures are in {FIGURES}.")


if __name__ == "__main__":
    main(sys.argv[1:])
