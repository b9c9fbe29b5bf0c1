"""Reading measures for each word."""

import numpy as np
import pandas as pd

from relgaze.analysis.measures.annotation import Scanpaths, measured
from relgaze.analysis.measures.columns import amounts, counts, flags
from relgaze.analysis.measures.groups import Groups, look_up, previous
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.data.arrays import Bools, Floats
from relgaze.data.recording import is_fixated_only


def word_measures(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: MeasureSettings | None = None
) -> pd.DataFrame:
    """Return every row of `words`, in order, with `line`, `sentence`, `layout` and the measures.

    `fixations` is as from `assign_words`, for any number of trials and in any order. Durations are
    in milliseconds. What is undefined is missing, never 0. See docs/reference/columns.md.
    Of two eyes, the better tracked is measured, with a warning. Participants who share trial names
    are measured apart, and their rows follow one another.

    Args:
        settings: how the text is understood. By default, as in a new config.yaml.

    Example:
        >>> from relgaze.analysis.words import assign_words
        >>> words = pd.read_csv("words.csv")
        >>> fixations = assign_words(pd.read_csv("fixations.csv"), words)
        >>> word_measures(fixations, words)["total_time_ms"].head(2).tolist()
        [250.0, 250.0]
    """
    return measured(measure_words, fixations, words, settings)


def measure_words(paths: Scanpaths) -> pd.DataFrame:
    """Return the table of `word_measures` for fixations that are already annotated."""
    table = pd.DataFrame({**paths.text.table, **by_word(paths)})
    return table.iloc[np.argsort(paths.text.input_rows)].reset_index(drop=True)


def by_word(paths: Scanpaths) -> dict[str, object]:
    """Return each measure by its name, with a value for each word of `paths.text`."""
    duration = paths.duration_ms
    on_word = Groups(paths.word, len(paths.text))
    first_pass = on_word.where(paths.in_first_pass)
    fixated, passed = on_word.any(), first_pass.any()
    first_pass_count, first_fixation = first_pass.count(), first_pass.first(duration)

    going_past = _going_past(paths, first_pass)
    go_past = Groups(paths.furthest_word, len(paths.text)).where(going_past)
    run_count = on_word.where(paths.begins_run).count()
    in_last_run = paths.run_number == look_up(run_count, paths.word)
    regressions_in = on_word.where(paths.is_regression).count()
    regressions_out = Groups(paths.previous_word, len(paths.text)).where(paths.is_regression)
    landing, launch = _entry_in_letters(paths)
    # Among the fixated words alone, skips would give a false rate.
    is_whole = ~is_fixated_only(paths.text.table).to_numpy()
    return {
        "fixated": fixated,
        "fixation_count": on_word.count(),
        "total_time_ms": on_word.sum(duration),
        "skipped": ~passed if is_whole.all() else flags(~passed, is_whole),
        "first_run_ms": on_word.where(paths.run_number == 1).sum(duration),
        "first_fixation_ms": first_fixation,
        "single_fixation_ms": amounts(first_fixation, first_pass_count == 1),
        "first_pass_ms": first_pass.sum(duration),
        "first_pass_fixation_count": first_pass_count,
        "refixated": flags(first_pass_count > 1, passed),
        "go_past_ms": go_past.sum(duration),
        "right_bounded_ms": go_past.where(paths.word == paths.furthest_word).sum(duration),
        "run_count": run_count,
        "second_run_ms": on_word.where(paths.run_number == 2).sum(duration),
        "last_run_ms": on_word.where(in_last_run).sum(duration),
        "rereading_ms": on_word.sum(duration * ~paths.in_first_pass),
        "regressed_in": flags(regressions_in > 0, fixated),
        "regressions_in_count": counts(regressions_in, fixated),
        "regressed_out": flags(go_past.where(paths.is_regression).any(), passed),
        "regressions_out_count": counts(regressions_out.count(), fixated),
        "landing_letters": first_pass.first(landing),
        "launch_letters": first_pass.first(launch),
    }


def _going_past(paths: Scanpaths, first_pass: Groups) -> Bools:
    """Whether a fixation counts to the furthest word's go-past time.

    In a list that time also ends with the sentence's pass, or a last word's would never end.
    """
    passes = np.cumsum(paths.begins_pass)
    return ~paths.in_list | (passes == look_up(first_pass.first(passes), paths.furthest_word))


def _entry_in_letters(paths: Scanpaths) -> tuple[Floats, Floats]:
    """How far into its word each fixation lies, and how far before that word the previous one."""
    text = paths.text
    start, direction = look_up(text.start_x, paths.word), look_up(text.direction, paths.word)
    landing = direction * (paths.x - start) / look_up(text.own_letter_px, paths.word)
    before = direction * (start - previous(paths.x, paths.begins_trial))
    same_line = paths.line == previous(paths.line, paths.begins_trial)
    return landing, amounts(before / look_up(text.letter_px, paths.word), same_line)
