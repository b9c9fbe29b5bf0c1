"""The README's pictures of the demo's report, whose gaze is simulated.

python -m benchmarks.report_pictures [--demo DIR]
"""

import argparse
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from benchmarks.harness import FIGURES
from benchmarks.report import opened
from relgaze.workflows.demo import MARKER, run_demo
from relgaze.workflows.reporting.study import REPORT

_WIDTH_PX = 1040


def save(png: bytes, name: str) -> None:
    picture = Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    picture.save(FIGURES / name, optimize=True)
    print(f"Wrote {FIGURES / name}")


@contextmanager
def demo_study(description: str) -> Iterator[Path]:
    """The demo that --demo names, or else a new one."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--demo", type=Path, help="A demo that has already run.")
    demo = parser.parse_args().demo
    if demo and not (demo / MARKER).exists():
        raise SystemExit(f"{demo} is no demo. Other people's recordings must not be pictured.")
    with tempfile.TemporaryDirectory() as folder:
        if not demo:
            run_demo(demo := Path(folder, "demo"))
        yield demo


def main() -> None:
    with demo_study(__doc__) as demo, opened(demo / REPORT, _WIDTH_PX) as page:
        height = page.locator(".verdicts").evaluate("e => e.getBoundingClientRect().bottom")
        top = page.screenshot(clip={"x": 0, "y": 0, "width": _WIDTH_PX, "height": height + 8})
        save(top, "report_summary.png")
        save(page.locator("#viewer").screenshot(), "report_trial.png")


if __name__ == "__main__":
    main()
