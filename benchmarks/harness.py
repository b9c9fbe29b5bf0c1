"""What the benchmarks share: the real recordings, timing, and tables in the form of docs/."""

import os
import platform
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter

from relgaze.data.sequences import SequenceBatch
from relgaze.workflows.sources import load_source

ROOT = Path(__file__).parent.parent
FIGURES = ROOT / "docs" / "figures"


def shared_data() -> Path:
    """The folder of other people's recordings."""
    folder = Path(os.environ.get("RELGAZE_SHARED", ROOT.parent / "shared")) / "data"
    if not folder.is_dir():
        raise SystemExit(f"This benchmark needs the recordings in {folder}. Set RELGAZE_SHARED.")
    return folder


def pascal_batch() -> SequenceBatch:
    return load_source(shared_data() / "pascal" / "eye_movements.csv").batch


def best_seconds(
    *jobs: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = perf_counter
) -> list[float]:
    """Each job's shortest time. The jobs take turns, so that a slow spell strikes all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for number, job in enumerate(jobs):
            began = clock()
            job()
            best[number] = min(best[number], clock() - began)
    return best


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, row by row as the results arrive."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def print_machine() -> None:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text(encoding="utf-8").splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    print(f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}")
