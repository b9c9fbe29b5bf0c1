"""The three real corpora of the shared folder, imported as a user would import them."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import shared_data
from relgaze.data.features import POSITION_NAMES, VISIT_FEATURE_NAMES
from relgaze.data.sequences import SequenceBatch
from relgaze.workflows.sources import Source, load_source
from scripts.prepare_grel import LEFT_PX, RIGHT_PX, prepare


def pascal() -> Source:
    return load_source(shared_data() / "pascal" / "eye_movements.csv")


def webcam(folder: Path) -> Source:
    """WebQAmGaze, grouped by paragraph. A study that is already in `folder` is used as it is."""
    data, study = shared_data() / "webqamgaze", folder / "webqamgaze"
    _import(data, data, study, "1280x720")
    return load_source(study, group="paragraph")


def grel(folder: Path, left_px: float = LEFT_PX, right_px: float = RIGHT_PX) -> Source:
    """g-REL, after the commands of docs/results/relevance.md."""
    data, study = shared_data() / "g-rel", folder / "g-rel"
    prepare(data, folder / "tables", left_px, right_px)
    _import(data, folder / "tables", study, "2560x1440")
    return load_source(study)


def as_paragraphs(screens: SequenceBatch) -> SequenceBatch:
    """Recast whole screens as the paragraphs of one document for each reader.

    Models of sentences can then learn from them and be scored on them. A reader's texts lie side by
    side in no trial, so the ending and the place mean nothing there.
    """
    index = screens.index
    number = index.groupby("participant").cumcount() + 1
    names = VISIT_FEATURE_NAMES + POSITION_NAMES
    before = pd.Series(screens.lengths).groupby(index["participant"]).cumsum() - screens.lengths
    return SequenceBatch(
        screens.columns(names),
        screens.offsets,
        names,
        screens.steps + np.repeat(before.to_numpy(), screens.lengths),
        index.assign(trial="all", sentence=number, line=number, position=number),
        measures=screens.measures.assign(shared_ms=np.nan, shared_ending_ms=np.nan),
    )


def relevant_or_not(batch: SequenceBatch) -> SequenceBatch:
    """Count the correct answer as relevant, so that all corpora have the same labels."""
    return replace(batch, index=batch.index.replace({"label": {"C": "R"}}))


def _import(data: Path, tables: Path, study: Path, screen_px: str) -> None:
    if study.exists():
        return
    command = [sys.executable, "-m", "relgaze", "import", data / "samples.csv.gz", "--study", study]
    command += ["--words", tables / "words.csv", "--trials", tables / "trials.csv"]
    subprocess.run([*command, "--screen-px", screen_px], check=True, stdout=subprocess.DEVNULL)
