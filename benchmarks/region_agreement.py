"""Do our measures of regions equal Eyekit's, and what follows from Data Viewer's of their words?

python -m benchmarks.region_agreement
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, shared_data
from benchmarks.line_accuracy import read_carr
from relgaze.analysis.lines import LineSettings
from relgaze.analysis.measures.annotation import annotate
from relgaze.analysis.measures.regions import measure_regions
from relgaze.analysis.words import assign_words
from relgaze.data.readers.plain import read_fixations, read_words

# Ours, Eyekit's, and the column that says where ours is defined.
EYEKIT_MEASURES = (
    ("fixation_count", "number_of_fixations", None),
    ("total_time_ms", "total_fixation_duration", "fixated"),
    ("first_run_ms", "gaze_duration", "fixated"),
    ("first_fixation_ms", "initial_fixation_duration", "passed"),
    ("first_pass_ms", "gaze_duration", "passed"),
    ("go_past_ms", "go_past_duration", "passed"),
    ("second_run_ms", "second_pass_duration", "fixated"),
    ("regressions_in_count", "number_of_regressions_in", "passed"),
    ("landing_letters", "initial_landing_distance", "passed"),
)
CARR_LETTER_PX = 16


def in_regions(words: pd.DataFrame) -> pd.DataFrame:
    """Divide each screen into regions of 2, 3, 4 and 5 words in turn, heedless of its lines."""
    place = words.groupby("trial").cumcount()
    number = 4 * (place // 14) + np.searchsorted([2, 5, 9], place % 14, side="right")
    return words.assign(region="r" + number.astype(str))


def measured(fixations: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    placed = assign_words(fixations, words, LineSettings(method="none"))
    return measure_regions(annotate(placed, words)).set_index(["trial", "region"])


def carr_on_words() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Carr's fixations on the lines that people gave them, without those that are on no word."""
    fixations, words = read_carr(shared_data() / "carr")
    middles = ((words["top"] + words["bottom"]) / 2).groupby([words["trial"], words["line"]]).mean()
    y = middles.reindex(pd.MultiIndex.from_frame(fixations[["trial", "gold"]])).to_numpy()
    # Eyekit's boxes both hold a fixation that is on the edge between them.
    fixations = fixations[["trial", "start_ms", "end_ms"]].assign(x=fixations["x"] + 0.5, y=y)
    placed = assign_words(fixations.dropna(), words, LineSettings(method="none"))
    return placed.dropna(subset="word").reset_index(drop=True), in_regions(words)


def eyekit_measures(fixations: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """Eyekit's areas lie on one line, so each screen's lines are laid end to end for it."""
    import eyekit
    from eyekit.text import InterestArea

    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for trial, shown in words.groupby("trial"):
        lines = shown.groupby("line").agg(left=("left", "min"), right=("right", "max"))
        shift = (lines["right"] - lines["left"]).cumsum() - lines["right"]
        own = fixations[fixations["trial"] == trial]
        path = eyekit.FixationSequence(
            [
                (round(2 * (each.x + shift[each.line])), 0, each.start_ms, each.end_ms)
                for each in own.itertuples()
            ]
        )
        # Its positions are whole numbers, so it gets half pixels.
        edges = 2 * shown[["left", "right"]].add(shown["line"].map(shift), axis=0)
        for region, boxes in edges.groupby(shown["region"]):
            box = ("x", boxes["left"].min(), -1, boxes["right"].max(), 1, 0, 0)
            area = InterestArea([box], (0, 0, 1), (0, 0, 0, 0), right_to_left=False)
            rows[str(trial), str(region)] = {
                name: getattr(eyekit.measure, name)(area, path) for _, name, _ in EYEKIT_MEASURES
            }
    table = pd.DataFrame.from_dict(rows, "index").astype(float)
    table["initial_landing_distance"] /= 2 * CARR_LETTER_PX
    return table


def _eyekit_rows() -> Iterator[list[str]]:
    fixations, words = carr_on_words()
    ours = measured(fixations.drop(columns=["line", "word"]), words)
    theirs = eyekit_measures(fixations, words).reindex(ours.index)
    wraps = words.groupby(["trial", "region"])["line"].nunique().reindex(ours.index) > 1
    ours["passed"] = ~ours["skipped"]
    yield ["regions", "", f"{len(ours):,}", f"{wraps.sum():,}"]
    for name, peer, where in EYEKIT_MEASURES:
        counted = ours[where] if where else pd.Series(True, ours.index)
        if name == "landing_letters":
            counted = counted & ours[name].notna()
        agrees = counted & np.isclose(ours[name].astype(float).fillna(0), theirs[peer])
        counts = [(agrees.sum(), counted.sum()), (agrees[wraps].sum(), counted[wraps].sum())]
        yield [f"`{name}`", f"`{peer}`", *(f"{n:,} of {total:,}" for n, total in counts)]


def _data_viewer_rows() -> Iterator[list[str]]:
    folder = shared_data() / "onestop"
    words = in_regions(read_words(folder / "words.csv"))
    ours = measured(read_fixations(folder / "fixations.csv"), words)
    report = pd.read_csv(folder / "interest_area_report.csv", na_values=".", encoding="utf-8")
    report = report.assign(trial=words["trial"], region=words["region"])
    by_region = report.groupby(["trial", "region"])
    # The word on which a region was entered is not skipped, unless the region is.
    passed = report[report["IA_SKIP"] == 0].groupby(["trial", "region"])
    theirs = {
        ("fixation_count", "sum of `IA_FIXATION_COUNT`"): by_region["IA_FIXATION_COUNT"].sum(),
        ("total_time_ms", "sum of `IA_DWELL_TIME`"): by_region["IA_DWELL_TIME"].sum(),
        ("skipped", "all `IA_SKIP`"): by_region["IA_SKIP"].min(),
        ("first_fixation_ms", "`IA_FIRST_FIXATION_DURATION` of the first unskipped word"): passed[
            "IA_FIRST_FIXATION_DURATION"
        ].first(),
        ("go_past_ms", "sum of the unskipped words' `IA_REGRESSION_PATH_DURATION`"): passed[
            "IA_REGRESSION_PATH_DURATION"
        ].sum(),
    }
    for (name, rule), values in theirs.items():
        agrees = ours[name].astype(float).fillna(0) == values.reindex(ours.index).fillna(0)
        yield [f"`{name}`", rule, f"{agrees.sum():,} of {len(ours):,}"]


def main() -> None:
    headings = ["Column", "Eyekit", "Regions that agree", "Across a line break"]
    print_table("Regions of Carr's trials", headings, _eyekit_rows())
    headings = ["Column", "From Data Viewer's words", "Regions that agree"]
    print_table("Regions of OneStop's trials", headings, _data_viewer_rows())


if __name__ == "__main__":
    main()
