"""Regenerate the manual's figures: tables in build/benchmarks/, and pictures in docs/figures/.

python -m benchmarks [--list] [NAME...]
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from benchmarks.harness import ROOT
from relgaze.errors import unknown_choice

OUT = ROOT / "build" / "benchmarks"
DEMO = "DEMO"
"""Among a script's arguments, the folder of a demo, which is made once for all that need it."""


class Script(NamedTuple):
    """A rough duration on two cores, and the arguments that give the manual's figures."""

    minutes: int
    arguments: tuple[str, ...] = ()


SCRIPTS = {
    "across_corpora": Script(5),
    "adaptation": Script(5),
    "asc_speed": Script(2),
    "density": Script(2),
    "exploration": Script(1),
    "export_memory": Script(1),
    "fixation_agreement": Script(10, ("--i2mc",)),
    "fixation_bias": Script(1),
    "fixation_speed": Script(2),
    "grel_accuracy": Script(5),
    "hmm_speed": Script(2),
    "line_accuracy": Script(5, ("--sensitivity",)),
    "live_accuracy": Script(1),
    "live_latency": Script(2, ("--trials", "10", "--real-trials", "2")),
    "long_trial": Script(1),
    "measure_agreement": Script(1),
    "missing_summaries": Script(2),
    "mixture_pascal": Script(5),
    "pascal_accuracy": Script(15),
    "query_topics": Script(1),
    "ratings_accuracy": Script(5),
    "ratings_speed": Script(1),
    "recording": Script(10),
    "region_agreement": Script(1),
    "report": Script(5),
    "report_pictures": Script(1, ("--demo", DEMO)),
    "retrieval": Script(5),
    "review_picture": Script(1, ("--demo", DEMO)),
    "samplers": Script(2),
    "scrolling": Script(1),
    "session_cost": Script(1),
    "simulated_reader": Script(2),
    "states": Script(2),
    "study_memory": Script(2),
    "study_scale": Script(20, ("--quick",)),
    "table_memory": Script(1),
    "thesis_figures": Script(3),
    "topics": Script(5),
    "topics_recommend": Script(2),
    "trainers": Script(1),
    "unlike_gaze": Script(1, (DEMO,)),
    "unusual_trials": Script(2),
    "whole_job": Script(4),
}


def run(module: str, arguments: Sequence[str], output: Path) -> bool:
    """Run `module` in a process of its own. Only a run that succeeds replaces `output`."""
    print(f"{output.stem}: ", end="", flush=True)
    unfinished, began = output.with_suffix(".unfinished"), perf_counter()
    with unfinished.open("wb") as file:
        status = subprocess.call(
            [sys.executable, "-m", module, *arguments],
            stdout=file,
            cwd=ROOT,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        )
    if status:
        print(f"failed with status {status}. What it printed is in {unfinished}")
        return False
    unfinished.replace(output)
    print(f"{perf_counter() - began:.0f} s, {output}")
    return True


def run_scripts(names: Sequence[str], out: Path) -> list[str]:
    """Run one at a time, so that none disturbs another's timings, and return those that failed."""
    out.mkdir(parents=True, exist_ok=True)
    demo, failed = str(out / "demo"), []
    needs_demo = any(DEMO in SCRIPTS[name].arguments for name in names)
    if needs_demo and not run("relgaze", ["demo", "--out", demo], out / "demo.txt"):
        failed.append("demo")
    for name in names:
        arguments = [demo if each == DEMO else each for each in SCRIPTS[name].arguments]
        if not run(f"benchmarks.{name}", arguments, out / f"{name}.md"):
            failed.append(name)
    return failed


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.splitlines()[0])
    parser.add_argument("names", metavar="NAME", nargs="*", help="by default, every script")
    parser.add_argument("--list", action="store_true", help="only list them, with rough durations")
    given = parser.parse_args(arguments)
    names = given.names or list(SCRIPTS)
    for name in names:
        if name not in SCRIPTS:
            parser.error(str(unknown_choice("benchmark", name, SCRIPTS)))
    if given.list:
        for name in names:
            print(f"{name:<20} about {SCRIPTS[name].minutes:>3} min")
        print(f"{'In all':<20} about {sum(SCRIPTS[name].minutes for name in names):>3} min")
    elif failed := run_scripts(names, OUT):
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
