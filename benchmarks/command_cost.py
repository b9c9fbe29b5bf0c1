"""The time and memory that one command of relgaze takes, in a process of its own. Linux only."""

import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

# A child's own figure for its peak would include this process's, from before it began.
_MEASURED = """
import atexit, pathlib, sys
from relgaze.cli import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text(), file=sys.stderr))
main()
"""


class Cost(NamedTuple):
    """`cpu_s` counts the user's and the system's time. The peak is of resident memory."""

    cpu_s: float
    elapsed_s: float
    peak_bytes: int


def cost_of(*arguments: object) -> Cost:
    if not Path("/proc/self/status").exists():
        raise SystemExit("This benchmark reads the peak from /proc, and so needs Linux.")
    command = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    cpu_before, began = _children_cpu_s(), perf_counter()
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise SystemExit(ran.stderr)
    peak_bytes = 1024 * int(ran.stderr.partition("VmHWM:")[2].split()[0])
    return Cost(_children_cpu_s() - cpu_before, perf_counter() - began, peak_bytes)


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system
