"""Reading measures for each sentence."""

import numpy as np
import pandas as pd

from relgaze.analysis.measures.annotation import Scanpaths, measured
from relgaze.analysis.measures.columns import amounts, counts, ratio
from relgaze.analysis.measures.groups import Groups, look_up, running_max
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.measures.sweeps import classify_sweeps
from relgaze.data.arrays import Ints


def sentence_measures(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: MeasureSettings | None = None
) -> pd.DataFrame:
    """Return a row for each sentence, fixated or not, by trial and then in the order of the screen.

    `fixations` is as from `assign_words`, for any number of trials and in any order. Durations are
    in milliseconds. What is undefined is missing, never 0. See docs/reference/columns.md.
    Of two eyes, the better tracked is measured, with a warning. Participants who share trial names
    are measured apart, and their rows follow one another.

    Args:
        words: the word boxes, as from `read_words`.
        settings: how the text is understood. By default, as in a new config.yaml.

    Example:
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> boxes = trial.words.loc[:, "trial":"label"]
        >>> sentence_measures(trial.fixations, boxes)["line"].tolist()
        [1, 2, 3, 4, 5]
    """
    return measured(measure_sentences, fixations, words, settings)


def measure_sentences(paths: Scanpaths) -> pd.DataFrame:
    """Return the table of `sentence_measures` for fixations that are already annotated."""
    text = paths.text
    on_sentence = Groups(paths.sentence, text.sentences.size)
    sizes = text.sentences.count()
    return pd.DataFrame(
        {
            **text.sentence_table,
            "text": text.sentence_texts,
            "word_count": sizes if text.is_whole.all() else counts(sizes, text.is_whole),
            **_pass_measures(paths, on_sentence),
            **_sweep_measures(paths, on_sentence),
        }
    )


def _pass_measures(paths: Scanpaths, on_sentence: Groups) -> dict[str, object]:
    duration = paths.duration_ms
    furthest = _furthest_sentence(paths, on_sentence)
    in_first_pass = (paths.pass_number == 1) & (paths.sentence == furthest)
    first_pass = on_sentence.where(in_first_pass)
    go_past = Groups(furthest, on_sentence.size)
    # The fixations of a run that broke new ground in its sentence.
    forward = (paths.word == running_max(paths.word, paths.sentence)) & (paths.run_number == 1)
    fixated_words = paths.text.sentences.where(Groups(paths.word, len(paths.text)).any())
    return {
        "fixated": on_sentence.any(),
        "fixated_word_count": fixated_words.count(),
        "fixation_count": on_sentence.count(),
        "total_time_ms": on_sentence.sum(duration),
        "mean_fixation_ms": ratio(on_sentence.sum(duration), on_sentence.count().astype(float)),
        "pass_count": on_sentence.where(paths.begins_pass).count(),
        "skipped": ~first_pass.any(),
        "first_run_ms": on_sentence.where(paths.pass_number == 1).sum(duration),
        "first_pass_ms": first_pass.sum(duration),
        "first_pass_fixation_count": first_pass.count(),
        "first_pass_forward_ms": first_pass.sum(duration * forward),
        "first_pass_rereading_ms": first_pass.sum(duration * ~forward),
        "look_back_ms": on_sentence.sum(duration * ~in_first_pass),
        "look_from_ms": go_past.sum(duration * (paths.sentence != furthest)),
        "go_past_ms": go_past.sum(duration),
    }


def _furthest_sentence(paths: Scanpaths, on_sentence: Groups) -> Ints:
    """The latest sentence fixated so far. A list's sentences are in the order of first entry."""
    entered = look_up(on_sentence.first_index(), paths.sentence, -1)
    newest = look_up(paths.sentence, running_max(entered, paths.trial), -1)
    furthest = np.where(paths.in_list, newest, running_max(paths.sentence, paths.trial))
    return np.where(paths.sentence < 0, -1, furthest)


def _sweep_measures(paths: Scanpaths, on_sentence: Groups) -> dict[str, object]:
    text = paths.text
    sweeps = classify_sweeps(paths)
    thorough_ms = on_sentence.sum(paths.duration_ms * sweeps.thorough)
    width = np.nan_to_num(text.right - text.left)
    whole = amounts(text.sentences.sum(width), text.sentences.first(text.letter_px) > 0)
    read = ratio(text.sentences.sum(width * sweeps.read), whole)
    skimmed = ratio(text.sentences.sum(width * sweeps.skimmed), whole)
    is_known = text.sentences.where(paths.has_geometry).any()
    measures = {
        "thorough_reading_ms": thorough_ms,
        "thorough_reading_share": ratio(thorough_ms, on_sentence.sum(paths.duration_ms)),
        "read_share": read,
        "skimmed_share": skimmed,
        "read_to_skimmed_ratio": ratio(read, read + skimmed),
    }
    return {name: amounts(values, is_known) for name, values in measures.items()}
