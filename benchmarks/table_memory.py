"""Peak memory of reading large tables of samples, which are invented. It needs Linux.

Run: python -m benchmarks.table_memory
"""

import resource
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import print_machine, print_table
from relgaze.data.readers import ReaderSettings
from relgaze.data.readers.summary import summarise_file
from relgaze.data.screen import Screen

SAMPLES = 2_000_000
EYES = ("left", "right")

PLAIN = "trial,time_ms," + ",".join(f"{e}_{part}" for e in EYES for part in ("x", "y", "pupil"))
SDK = "device_time_stamp;" + ";".join(
    f"{e}_gaze_point_on_display_area;{e}_gaze_point_validity;{e}_pupil_diameter" for e in EYES
)
PRO_LAB = "\t".join(
    [
        "Recording timestamp\tEyetracker timestamp\tSensor\tParticipant name\tRecording name",
        *(
            f"Gaze point {e} X\tGaze point {e} Y\tPupil diameter {e}\tValidity {e}"
            f"\tEye position {e} Z"
            for e in EYES
        ),
        "Presented Stimulus name\tEye movement type\tEye movement type index",
        "Gaze event duration\tFixation point X\tFixation point Y\tEvent\tEvent value",
    ]
)


def plain_row(n: int) -> str:
    return f"t{n // 5000},{n * 2}" + ",512.3,384.1,3.21" * 2


def sdk_row(n: int) -> str:
    return str(n * 3333) + ";(0.1375535, 0.6365429);1;3.1234" * 2


def pro_lab_row(n: int) -> str:
    eyes = "\t512\t384\t3,195\tValid\t620,1" * 2
    movement = f"{'Fixation' if n % 75 < 69 else 'Saccade'}\t{n // 75}\t230\t512\t384"
    start = f"{round(n * 3.333)}\t{n * 3333 + 10**9}\tEye Tracker\tP01\tRecording1"
    return f"{start}{eyes}\tpage{n // 5000}\t{movement}\t\t"


def bytes_per_sample(path: Path) -> int:
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    summary = summarise_file(path, ReaderSettings(), Screen(size_px=(1920, 1080)))
    assert summary["samples"] == SAMPLES
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 // SAMPLES


def measure(header: str, row: Callable[[int], str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "samples.txt"
        with path.open("w", encoding="utf-8") as file:
            file.write(header + "\n")
            file.writelines(row(n) + "\n" for n in range(SAMPLES))
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            return fresh.submit(bytes_per_sample, path).result()


def main() -> None:
    print_machine()
    kinds = [
        ("Plain samples", PLAIN, plain_row),
        ("Tobii SDK", SDK, sdk_row),
        ("Tobii Pro Lab", PRO_LAB, pro_lab_row),
    ]
    print_table(
        f"Peak memory above start-up, on {SAMPLES:,} binocular samples",
        ["File", "Bytes a sample"],
        ((name, measure(header, row)) for name, header, row in kinds),
    )


if __name__ == "__main__":
    main()
