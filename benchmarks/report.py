"""The report's size, and the time to make and to open it, on simulated studies.

python -m benchmarks.report [--participants 30 300] [--study DIR]
"""

import argparse
import math
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import process_time

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import print_machine, print_table
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.init import init_study
from relgaze.workflows.reporting.study import report_study
from relgaze.workflows.session import run_session
from tests.browser import chromium_path

_STEP = """() => {
  const began = performance.now();
  for (let n = 0; n < 50; n++) { document.getElementById("next").click(); document.body.offsetTop; }
  return (performance.now() - began) / 50;
}"""


@contextmanager
def opened(report: Path | str, width_px: int = 1280) -> Iterator[Page]:
    """A file in the Chromium on PATH, offline, or an address on 127.0.0.1."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(
            viewport={"width": width_px, "height": 900}, offline=isinstance(report, Path)
        )
        page.goto(report.resolve().as_uri() if isinstance(report, Path) else report, timeout=0)
        yield page
        browser.close()


def measure(study: Path) -> list[str]:
    with analyzed(study) as analysis:
        shutil.rmtree(analysis.folder / ".cache" / "predictions", ignore_errors=True)
    seconds = []
    for _ in ("first", "cached"):
        began = process_time()
        report = report_study(study, n_jobs=1)
        seconds.append(f"{process_time() - began:.1f} s")
    with opened(report.page) as page:
        open_ms = page.evaluate("performance.getEntriesByType('navigation')[0].domComplete")
        step_ms = page.evaluate(_STEP)
    n_trials = (report.contents.trials["status"] == "complete").sum()
    size = f"{report.page.stat().st_size / 1e6:.1f} MB"
    return [f"{n_trials:,}", size, *seconds, f"{open_ms / 1000:.1f} s", f"{step_ms:.0f} ms"]


def simulated(n_participants: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        init_study(study := Path(folder))
        for name in (f"sim{number + 1:02}" for number in range(n_participants)):
            run_session(study, name, "question", tracker="simulated", headless=True, speed=math.inf)
        return measure(study)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, nargs="+", default=[30])
    parser.add_argument("--study", type=Path, help="Measure this study instead.")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_machine()
    print_table(
        "The report of an analysed study. Making it is in CPU time, in one process.",
        ["Trials", "Size", "To make", "To make again", "To open", "Next trial"],
        [measure(options.study)] if options.study else map(simulated, options.participants),
    )


if __name__ == "__main__":
    main()
