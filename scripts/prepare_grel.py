"""Write the words and trials tables that `relgaze import` needs for the g-REL recordings.

Run: python scripts/prepare_grel.py G-REL OUT

G-REL holds lines.csv (item, line, top, bottom) and trials.csv (trial, participant, item,
perceived_relevant). Each line becomes one box without text, and each judgement the label R or I.
The recordings are by Barz, Bhatti and Sonntag (2022). See docs/results/relevance.md.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from relgaze.data.csv_output import write_csv
from relgaze.data.text import Column, read_table
from relgaze.errors import InputError

# The data give no horizontal extent. The readers' gaze spans about this much.
LEFT_PX, RIGHT_PX = 800.0, 1760.0
LABELS = {0: "I", 1: "R"}

LINE_COLUMNS = (Column("item"), *(Column(name, number=True) for name in ("line", "top", "bottom")))
TRIAL_COLUMNS = (
    *map(Column, ("trial", "participant", "item")),
    Column("perceived_relevant", number=True),
)


def prepare(source: Path, out: Path, left_px: float = LEFT_PX, right_px: float = RIGHT_PX) -> None:
    """Write `out`/words.csv and `out`/trials.csv."""
    if not left_px < right_px:
        raise InputError("--left must be less than --right.")
    if out.resolve() == source.resolve():
        raise InputError(f"That would overwrite {source / 'trials.csv'}. Name another folder.")
    lines = read_lines(source / "lines.csv")
    trials = read_judgements(source / "trials.csv", lines["item"])
    words = trials[["trial", "item"]].merge(lines, on="item")
    words = words.assign(word=words["line"], text="", left=left_px, right=right_px)
    out.mkdir(parents=True, exist_ok=True)
    columns = ["trial", "word", "text", "left", "top", "right", "bottom", "line"]
    write_csv(words[columns], out / "words.csv")
    write_csv(trials, out / "trials.csv")


def read_lines(path: Path) -> pd.DataFrame:
    table = read_table(path, LINE_COLUMNS, keep_others=False)
    for column in table.rows:
        table.refuse(table.rows[column].isna(), column, "is empty. Fill it in.")
    table.refuse(table.rows.duplicated(["item", "line"]), "line", "comes twice. Delete one.")
    return table.rows


def read_judgements(path: Path, items: pd.Series) -> pd.DataFrame:
    """`trial, participant, item, label`. Each item must be among `items`."""
    table = read_table(path, TRIAL_COLUMNS, keep_others=False)
    trials, judged = table.rows, table.rows["perceived_relevant"]
    if trials.empty:
        raise InputError(f"{path} has no trials. Give the whole table.")
    table.refuse(trials["trial"].isna(), "trial", "is empty. Fill it in.")
    table.refuse(trials["trial"].duplicated(), "trial", "comes twice. Delete one.")
    table.refuse(~trials["item"].isin(items), "item", "is not in lines.csv. Add its lines.")
    table.refuse(~judged.isin(LABELS), "perceived_relevant", "is neither 0 nor 1. Correct it.")
    return trials[["trial", "participant", "item"]].assign(label=judged.map(LABELS))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", metavar="G-REL", type=Path, help="the data's folder")
    parser.add_argument("out", metavar="OUT", type=Path, help="the folder for the two tables")
    for edge, default in ("left", LEFT_PX), ("right", RIGHT_PX):
        meaning = f"the boxes' {edge} edge (default: {default:g})"
        parser.add_argument(f"--{edge}", metavar="PX", type=float, default=default, help=meaning)
    given = parser.parse_args(arguments)
    try:
        prepare(given.source, given.out, given.left, given.right)
    except (InputError, OSError) as error:
        parser.exit(2, f"Error: {error}\n")
    print(f"Wrote words.csv and trials.csv in {given.out}.")


if __name__ == "__main__":
    main()
