"""Fixation detection beside pymovements, on the Lund recordings repeated.

python -m benchmarks.fixation_speed [--samples 2000000]
"""

import argparse
from time import perf_counter

import numpy as np
import pandas as pd
import pymovements

from benchmarks.fixation_agreement import LUND_SCREEN, read_lund
from benchmarks.harness import best_seconds, print_machine, print_table
from relgaze.analysis.fixations import FixationSettings, find_fixations
from relgaze.data.recording import Recording

INTERVAL_MS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2_000_000)
    n = parser.parse_args().samples
    pixels = np.resize(read_lund()[["x", "y"]].to_numpy(), (n, 2))
    time_ms = np.arange(n) * INTERVAL_MS
    samples = pd.DataFrame({"time_ms": time_ms.astype(float), "x": pixels[:, 0], "y": pixels[:, 1]})
    recording = Recording("samples", samples)
    degrees = pixels / LUND_SCREEN.scale()
    # pymovements is handed degrees and velocities. Our times include making them.
    velocities = np.gradient(degrees, INTERVAL_MS / 1000, axis=0)

    def ours(detector: str) -> pd.DataFrame:
        return find_fixations(recording, LUND_SCREEN, FixationSettings(detector=detector))

    def their_ivt() -> object:
        return pymovements.events.ivt(
            velocities, timesteps=time_ms, minimum_duration=40, velocity_threshold=30
        )

    adaptive, ivt, idt, peer_ivt = best_seconds(
        lambda: ours("adaptive"), lambda: ours("ivt"), lambda: ours("idt"), their_ivt, repeats=3
    )
    began = perf_counter()
    theirs = pymovements.events.idt(
        degrees, timesteps=time_ms, minimum_duration=100, dispersion_threshold=1
    )
    peer_idt = perf_counter() - began

    print_machine()
    rows = [
        ("adaptive", adaptive, "I-VT", peer_ivt, their_ivt()),
        ("ivt", ivt, "I-VT", peer_ivt, their_ivt()),
        ("idt", idt, "I-DT", peer_idt, theirs),
    ]
    print_table(
        f"{n:,} samples at 500 Hz, beside pymovements {pymovements.__version__}",
        ["Detector", "Seconds", "Fixations", "Peer", "Seconds", "Fixations", "Times faster"],
        (
            [
                *(name, f"{seconds:.3f}", ours(name)["accepted"].sum()),
                *(peer, f"{peer_seconds:.3f}", len(events), f"{peer_seconds / seconds:.1f}"),
            ]
            for name, seconds, peer, peer_seconds, events in rows
        ),
    )


if __name__ == "__main__":
    main()
