"""Do our measures equal Data Viewer's, and our visit features the PASCAL table's?

python -m benchmarks.measure_agreement
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, shared_data
from relgaze.analysis.lines import LineSettings
from relgaze.analysis.measures import word_measures
from relgaze.analysis.visits import visit_features
from relgaze.analysis.words import assign_words
from relgaze.data.features import VISIT_FEATURES
from relgaze.data.pascal import read_pascal
from relgaze.data.readers.dataviewer import fixated_areas
from relgaze.data.readers.plain import read_fixations, read_words
from relgaze.errors import InputWarning

ONESTOP_FILES = {
    "plain tables": ("fixations.csv", "words.csv"),
    "Data Viewer's reports": ("fixation_report.csv", "interest_area_report.csv"),
}

_TIMES = ("CURRENT_FIX_START", "CURRENT_FIX_END")
_POSITIONS = ("CURRENT_FIX_X", "CURRENT_FIX_Y")
_EDGES = ("IA_LEFT", "IA_TOP", "IA_RIGHT", "IA_BOTTOM")
_INDEXES = ("trial", "TRIAL_INDEX", "CURRENT_FIX_INDEX")
STRIPPED = {
    "Trial and fixation indexes": _INDEXES,
    "Start and end times": (*_TIMES, "CURRENT_FIX_INDEX"),
    "Box edges": _EDGES,
    "Positions": _POSITIONS,
    "Times, positions and edges": (*_TIMES, *_POSITIONS, *_EDGES),
    "Times, positions and the interest-area report": (*_TIMES, *_POSITIONS, "IA_ID"),
}

# Ours, Data Viewer's, and the words for which ours is defined.
DATA_VIEWER_COLUMNS = (
    ("fixated", "IA_FIXATION_COUNT > 0", "all"),
    ("fixation_count", "IA_FIXATION_COUNT", "all"),
    ("skipped", "IA_SKIP", "all"),
    ("total_time_ms", "IA_DWELL_TIME", "fixated"),
    ("first_run_ms", "IA_FIRST_RUN_DWELL_TIME", "fixated"),
    ("first_fixation_ms", "IA_FIRST_FIXATION_DURATION", "not skipped"),
    ("first_pass_ms", "IA_FIRST_RUN_DWELL_TIME", "not skipped"),
    ("go_past_ms", "IA_REGRESSION_PATH_DURATION", "not skipped"),
    ("second_run_ms", "IA_SECOND_RUN_DWELL_TIME", "fixated"),
    ("last_run_ms", "IA_LAST_RUN_DWELL_TIME", "fixated"),
    ("regressed_in", "IA_REGRESSION_IN", "fixated"),
    ("regressions_in_count", "IA_REGRESSION_IN_COUNT", "fixated"),
    ("regressed_out", "IA_REGRESSION_OUT", "not skipped"),
)

# The table has no positions and no pupil samples from which to rebuild the others.
REBUILT_FEATURES = [
    feature.name
    for feature in VISIT_FEATURES
    if not feature.name.endswith("_px") and not feature.name.startswith("pupil")
]


def data_viewer_agreement(folder: Path, fixations_file: str, words_file: str) -> pd.DataFrame:
    """For each word and column, whether ours is Data Viewer's value, or empty where it must be."""
    words = read_words(folder / words_file)
    fixations = read_fixations(folder / fixations_file)
    ours = word_measures(assign_words(fixations, words, LineSettings(method="none")), words)
    report = pd.read_csv(folder / "interest_area_report.csv", na_values=".", encoding="utf-8")
    if ours["trial"].tolist() != report["trial"].tolist():
        raise ValueError("The words are not in the order of the report.")
    return _agreement(ours, report)


def stripped_agreement(folder: Path, dropped: tuple[str, ...]) -> pd.DataFrame:
    """The same from reports without these columns. Without IA_ID, there is no interest-area report.

    Words without a row are left out, and so is `skipped` where only the fixated have one.
    """
    with TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        paths = [Path(scratch, name) for name in ONESTOP_FILES["Data Viewer's reports"]]
        for path in paths:
            table = pd.read_csv(folder / path.name, dtype=str, keep_default_na=False)
            table.drop(columns=list(dropped), errors="ignore").to_csv(path, index=False)
        fixations = read_fixations(paths[0])
        words = fixated_areas(fixations) if "IA_ID" in dropped else read_words(paths[1])
    ours = word_measures(assign_words(fixations, words, LineSettings(method="none")), words)
    report = pd.read_csv(folder / "interest_area_report.csv", na_values=".", encoding="utf-8")
    if "IA_ID" in dropped:
        report = report[report["IA_FIXATION_COUNT"] > 0].reset_index(drop=True)
    if ours["word"].tolist() != (report["IA_ID"] + 1).tolist():
        raise ValueError("The words are not those of the report.")
    return _agreement(ours, report).drop(columns=["skipped"] * ("IA_ID" in dropped))


def _agreement(ours: pd.DataFrame, report: pd.DataFrame) -> pd.DataFrame:
    defined = {
        "all": True,
        "fixated": report["IA_FIXATION_COUNT"] > 0,
        "not skipped": report["IA_SKIP"] == 0,
    }
    return pd.DataFrame(
        {
            name: _equal(ours[name], np.where(defined[where], report.eval(theirs), np.nan))
            for name, theirs, where in DATA_VIEWER_COLUMNS
        }
    )


def pascal_agreement(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For each row and feature: whether the rebuilt value is the table's, and whether it is sure.

    It is unsure if it depends on a duration that the table does not give, and so changes when
    those are guessed differently.
    """
    table = read_pascal(path)
    words = _pascal_words(table)
    ours = visit_features(_pascal_fixations(table), words)
    other = visit_features(_pascal_fixations(table, skew=0.1), words)
    if len(ours) != len(table):
        raise ValueError("The rebuilt fixations do not make the table's visits.")
    # The table rounds each fixation to a millisecond, and shares to four decimals.
    agreement = {
        name: _equal(ours[name], table[name], 1.5 if name.endswith("_ms") else 1e-4)
        for name in REBUILT_FEATURES
    }
    for name in ("saccade_in_px", "saccade_out_px", "launch_px"):
        agreement[f"{name}, whether empty"] = ours[name].isna() == table[name].isna()
    sure = {name: _equal(ours[name], other[name], 1e-6) for name in REBUILT_FEATURES}
    return pd.DataFrame(agreement), pd.DataFrame(sure).reindex(
        columns=list(agreement), fill_value=True
    )


def _equal(ours: pd.Series, theirs: object, tolerance: float = 0) -> np.ndarray:
    values = ours.to_numpy(np.float64, na_value=np.nan)
    return np.isclose(values, theirs, rtol=0, atol=tolerance, equal_nan=True)


def _pascal_words(table: pd.DataFrame) -> pd.DataFrame:
    """Every sentence that was looked at, with boxes on a grid."""
    sentences = table.drop_duplicates(["trial", "sentence"])[["trial", "sentence"]]
    words = sentences.loc[sentences.index.repeat(table["sentence_length"][sentences.index])]
    place, line = words.groupby(level=0).cumcount() + 1, words["sentence"]
    return words.assign(
        word=100 * line + place, left=place, right=place + 1, top=line, bottom=line + 1
    ).reset_index(drop=True)


def _pascal_fixations(table: pd.DataFrame, skew: float = 0) -> pd.DataFrame:
    """Fixations that would give the table's visits, from their order, counts and durations.

    A visit's time is shared equally among its fixations. Where the saccade out of one visit is not
    the saccade into the next, a fixation on no word lay between, whose duration is taken to be the
    median. `skew` distorts both guesses. No feature under test is read, apart from a visit's own
    count and duration.
    """
    count = table["fixation_count"].astype(int)
    word = 100 * table["sentence"] + table["word_in_sentence"]
    same_trial = table["trial"] == table["trial"].shift(-1)
    detour = (table["saccade_out_px"] - table["saccade_in_px"].shift(-1)).abs() > 0.01
    detour = same_trial & (detour | (word == word.shift(-1)))
    on_words = table.assign(word=word, ms=table["visit_ms"] / count).loc[table.index.repeat(count)]
    place = on_words.groupby(level=0).cumcount() - (on_words["fixation_count"] - 1) / 2
    between = table[detour].assign(word=np.nan, ms=on_words["ms"].median() * (1 + skew))
    on_words["ms"] *= 1 + skew * place / on_words["fixation_count"]
    fixations = pd.concat([on_words, between]).sort_index(kind="stable").reset_index(drop=True)
    end_ms = fixations["ms"].cumsum()
    return fixations[["trial", "word"]].assign(
        start_ms=end_ms - fixations["ms"], end_ms=end_ms, x=fixations.index, y=0.0
    )


def main() -> None:
    folder = shared_data() / "onestop"
    results = [data_viewer_agreement(folder, *files) for files in ONESTOP_FILES.values()]
    print_table(
        f"Words that agree with Data Viewer, of {len(results[0]):,}",
        ["Column", "Data Viewer", *(f"From {source}" for source in ONESTOP_FILES)],
        (
            [f"`{name}`", f"`{theirs}`", *(f"{result[name].sum():,}" for result in results)]
            for name, theirs, _ in DATA_VIEWER_COLUMNS
        ),
    )
    stripped = {name: stripped_agreement(folder, columns) for name, columns in STRIPPED.items()}
    print_table(
        "The same, with columns taken out of the reports",
        ["Taken out", "Words", "Measures", "Words that agree in all"],
        (
            [name, *(f"{count:,}" for count in (*result.shape, result.all(axis=1).sum()))]
            for name, result in stripped.items()
        ),
    )
    agreement, sure = pascal_agreement(shared_data() / "pascal" / "eye_movements.csv")
    print_table(
        f"Rows that agree with the PASCAL table, of {len(agreement):,}",
        ["Feature", "All rows", "Rows that the table settles", "Of those"],
        (
            [name, f"{rows.mean():.2%}", f"{sure[name].sum():,}", f"{rows[sure[name]].mean():.2%}"]
            for name, rows in agreement.items()
        ),
    )


if __name__ == "__main__":
    main()
