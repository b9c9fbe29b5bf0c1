"""The picture of the review page on the demo, whose gaze is simulated.

python -m benchmarks.review_picture [--demo DIR]
"""

import json
import subprocess
import sys

from benchmarks.report import opened
from benchmarks.report_pictures import demo_study, save

_SIZE = {"width": 1360, "height": 860}
_FIXATIONS_PLAYED = 40
_WAIT_MS = 600_000


def main() -> None:
    with demo_study(__doc__) as demo:
        command = [sys.executable, "-c", "from relgaze.cli import main; main()", "review"]
        options = ["--study", str(demo), "--who", "demo", "--json"]
        with subprocess.Popen([*command, *options], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                with opened(json.loads(server.stdout.readline())["url"], _SIZE["width"]) as page:
                    page.set_viewport_size(_SIZE)
                    # Opened again once the predictions are there, it begins at the least certain.
                    page.wait_for_selector("#measure:has-text('Uncertainty')", timeout=_WAIT_MS)
                    page.goto(page.url.partition("#")[0])
                    page.wait_for_selector("#sentences path")
                    for key in "Home", *"." * _FIXATIONS_PLAYED:
                        page.keyboard.press(key)
                    save(page.screenshot(), "review.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
