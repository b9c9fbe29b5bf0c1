"""What `relgaze explore` finds on the PASCAL table, with each set of features.

Run: python -m benchmarks.exploration
"""

import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.harness import shared_data


def main() -> None:
    table = shared_data() / "pascal" / "eye_movements.csv"
    for features in "challenge", "summaries":
        with TemporaryDirectory() as folder:
            options = ["--features", features, "--out", folder, "--json"]
            command = [sys.executable, "-m", "relgaze", "explore", table, *options]
            found = subprocess.check_output(command, encoding="utf-8")
        print(f"\nWith `--features {features}`\n\n```json\n{found}```")


if __name__ == "__main__":
    main()
