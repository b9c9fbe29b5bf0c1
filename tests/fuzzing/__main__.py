"""Fuzz relgaze's readers and commands: `python -m tests.fuzzing --help`. See docs/checks.md."""

import argparse
import faulthandler
import fnmatch
import importlib
import itertools
import os
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

# The sanitized C must be in place before anything imports the ordinary build.
if "RELGAZE_CHECKED_BUILD" in os.environ:
    importlib.import_module("tests.checked_core")

from tests.fuzzing.cases import NAMES, run_case

_SPARE_BYTES = 2**30


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzzing", description=__doc__)
    parser.add_argument("targets", nargs="*", default=["*"], help=f"of {', '.join(NAMES)}")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU, for each target")
    parser.add_argument("--first", type=int, default=1, help="the seed to start from")
    parser.add_argument("--slow", type=float, default=2, help="CPU seconds that make a hang")
    parser.add_argument("--keep", type=Path, help="run only the first seed, in this new folder")
    parser.add_argument("--verbose", action="store_true", help="name each case, to trace a crash")
    options = parser.parse_args()
    names = [name for pattern in options.targets for name in fnmatch.filter(NAMES, pattern)]
    if not names:
        parser.error("there is no such target")
    faulthandler.enable()
    if options.keep:
        outcome = run_case(names[0], options.first, options.keep, 10 * options.slow)
        print(*outcome, sep="\n")
        return outcome.is_fault
    return any([_campaign(name, options) for name in names])  # noqa: C419


def _campaign(name, options):
    """Print the first seed of each distinct fault, and return whether there was any."""
    if (valid := _run(name, 0, 60)).kind != "result":
        print(f"{name}: the valid files fail\n{valid.detail}")
        return True
    _cap_memory()
    counts, start = Counter(), time.process_time()
    for seed in itertools.count(options.first):
        if options.verbose:
            print(name, seed, file=sys.stderr, flush=True)
        outcome = _run(name, seed, options.slow)
        if outcome.is_fault and outcome.kind not in counts:
            cause = ascii(outcome.detail.strip().splitlines()[-1][:100])
            print(f"  {name} --first {seed}: {outcome.kind}: {cause}", flush=True)
        counts[outcome.kind] += 1
        if time.process_time() - start > options.seconds:
            break
    results, refused = counts.pop("result", 0), counts.pop("refused", 0)
    print(f"{name}: {results} results, {refused} refused, {counts.total()} faults", flush=True)
    return bool(counts)


def _run(name, seed, cpu_seconds):
    with TemporaryDirectory() as folder:
        return run_case(name, seed, Path(folder), cpu_seconds)


def _cap_memory():
    """On Linux, a huge allocation becomes a MemoryError, and leaves the computer usable."""
    if sys.platform == "linux":
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        highest = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (used + _SPARE_BYTES, highest))


sys.exit(main())
