"""From a file of fixations and a file of words to tables of reading measures, without a study."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze import __version__
from relgaze.analysis.fit import misfit
from relgaze.analysis.fixations.scrolling import off_screen
from relgaze.analysis.frequency import check_frequencies, with_frequencies
from relgaze.analysis.lines.reported import is_on_reported_area
from relgaze.analysis.measures.regions import measure_regions
from relgaze.analysis.measures.sentences import measure_sentences
from relgaze.analysis.measures.words import measure_words
from relgaze.analysis.separating import accepted_rows, of_one_eye
from relgaze.data.csv_output import write_csv
from relgaze.data.files import make_folder, replacing, replacing_together
from relgaze.data.readers import eyelink, read_recordings
from relgaze.data.readers.dataviewer import fixated_areas
from relgaze.data.readers.plain import read_fixations, read_words
from relgaze.data.recording import Recording, is_fixated_only
from relgaze.data.text import read_head
from relgaze.errors import InputError, warn
from relgaze.workflows.analyzing.stages import ONLY_FIXATED_WORDS, RecordingTables
from relgaze.workflows.config import Config
from relgaze.workflows.outputs import check_output

_OUTPUTS = ("fixations.csv", "words.csv", "sentences.csv", "regions.csv", "measures.json")
_NO_REGIONS = pd.DataFrame(columns=["trial", "region"])
_NAMES_SHOWN = 3
_STEPS = 4


def measure_files(
    fixations_path: Path,
    words_path: Path | None,
    out: Path,
    config: Config,
    advance: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """Write the tables into `out`, and beside them the summary that is returned.

    Without `words_path`, the fixations must be in an EyeLink file that has word boxes, or
    in a report that names their interest areas.
    """
    check_frequencies(config.language)
    with config.decoding():
        recording = _read(fixations_path, words_path, config)
    fixations, words = recording.fixations, recording.words
    words_path = words_path or fixations_path
    unmatched = _unmatched_trials(fixations, words, fixations_path, words_path)
    _prepare(out, fixations_path, words_path)
    advance(1, _STEPS)

    screen = recording.screen.outranking(config.screen)
    used = accepted_rows(of_one_eye(fixations, str(fixations_path))) & ~off_screen(
        fixations, screen
    )
    made = RecordingTables(recording, config, known={"detected": fixations.assign(accepted=used)})
    assigned = made["fixations"].set_axis(fixations.index[used])
    _warn_of_misfit(made, fixations_path, words_path)
    advance(2, _STEPS)
    by_word, by_sentence = made.measured(measure_words), made.measured(measure_sentences)
    by_word = with_frequencies(by_word, config.language)
    by_region = made.measured(measure_regions)
    advance(3, _STEPS)

    placed = assigned[["line", "word", "corrected_y", "line_confidence"]].reindex(fixations.index)
    layouts = by_word.drop_duplicates("trial")["layout"]
    n_by_area = int(is_on_reported_area(assigned).sum())
    summary = {
        "version": __version__,
        "inputs": {"fixations": fixations_path.name, "words": words_path.name},
        "settings": config.model_dump(mode="json", include={"lines", "measures"}),
        "trials": len(layouts),
        "layouts": {name: int((layouts == name).sum()) for name in ("passage", "list")},
        "fixations": len(fixations),
        "fixations_on_words": int(assigned["word"].notna().sum()),
        **({"fixations_on_reported_areas": n_by_area} if n_by_area else {}),
        "words": len(by_word),
        "words_fixated": int(by_word["fixated"].sum()),
        "sentences": len(by_sentence),
        "regions": len(by_region),
        **unmatched,
    }
    tables = fixations.assign(**placed), by_word, by_sentence
    with replacing_together(out / _OUTPUTS[-1]):
        for name, table in zip(_OUTPUTS, tables, strict=False):
            write_csv(table, out / name)
        # An earlier run's regions must not stay beside these words.
        if len(by_region) or (out / "regions.csv").exists():
            write_csv(by_region if len(by_region) else _NO_REGIONS, out / "regions.csv")
        with replacing(out / _OUTPUTS[-1]) as draft:
            draft.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    return summary


def _read(path: Path, words_path: Path | None, config: Config) -> Recording:
    if eyelink.is_edf(path) or eyelink.is_asc(read_head(path)):
        (recording,) = read_recordings(path, config.readers)
        if recording.fixations.empty:
            raise InputError(
                f"{path} has none of the tracker's own fixations. Detect them with "
                "'relgaze fixations', and give the table that it writes."
            )
    else:
        fixations = read_fixations(path)
        recording = Recording("fixations", fixations=fixations, words=fixated_areas(fixations))
    words = recording.words if words_path is None else read_words(words_path)
    if words.empty:
        raise InputError(
            f"{path} has no word boxes. Name a words table, or Data Viewer's interest-area "
            "report, with --words."
        )
    if is_fixated_only(words).any():
        warn(ONLY_FIXATED_WORDS)
    return replace(recording, fixations=recording.fixations.reset_index(drop=True), words=words)


def _unmatched_trials(
    fixations: pd.DataFrame, words: pd.DataFrame, fixations_path: Path, words_path: Path
) -> dict[str, list[str]]:
    read, shown = (
        pd.Index(table["trial"].dropna().unique().astype(str)) for table in (fixations, words)
    )
    without_words = read.difference(shown, sort=False).tolist()
    without_fixations = shown.difference(read, sort=False).tolist()
    if len(without_words) == len(read):
        raise InputError(
            f"No trial has both fixations and words. The fixations in {fixations_path} have "
            f"{_listed(without_words)}, and the words in {words_path} have "
            f"{_listed(without_fixations)}. Name the trials alike in both."
        )
    if without_words:
        warn(
            f"{words_path} has no words for {_listed(without_words)}. Fixations there get no word."
        )
    if without_fixations:
        warn(
            f"{fixations_path} has no fixations for {_listed(without_fixations)}. Words there "
            "count as skipped, so leave them out of any skipping rate."
        )
    return {"trials_without_words": without_words, "trials_without_fixations": without_fixations}


def _prepare(out: Path, fixations_path: Path, words_path: Path) -> None:
    """Make the folder, and refuse before anything is written if any file cannot be."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder for the tables with --out.")
    make_folder(out)
    inputs = {"fixations to be read": fixations_path, "words to be read": words_path}
    for name in _OUTPUTS:
        check_output(out / name, **inputs)


def _warn_of_misfit(made: RecordingTables, fixations_path: Path, words_path: Path) -> None:
    placed, words = made["fixations"], made.recording.words
    if doubt := misfit(placed, words, made["sharing"]):
        has_word = placed["word"][placed["trial"].isin(words["trial"])].notna()
        warn(
            f"{doubt} Only {has_word.sum():,} of {len(has_word):,} fixations in {fixations_path} "
            f"were put on the words of {words_path}."
        )


def _listed(trials: list[str]) -> str:
    """Such as "5 trials ('1', '2', '3', ...)"."""
    names = [*map(repr, trials[:_NAMES_SHOWN]), *(["..."] if len(trials) > _NAMES_SHOWN else [])]
    if len(trials) <= 1:
        return f"trial {names[0]}" if trials else "no trial"
    return f"{len(trials):,} trials ({', '.join(names)})"
