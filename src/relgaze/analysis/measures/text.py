"""What the measures need to know of the words on every screen."""

import unicodedata
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.analysis.lines import with_lines
from relgaze.analysis.lines.layout import (
    EDGES,
    Layout,
    layouts_by_trial,
    numeric_columns,
    trial_codes,
)
from relgaze.analysis.measures.groups import (
    Groups,
    changes,
    following,
    look_up,
    pair_codes,
    running_count,
)
from relgaze.analysis.measures.segmentation import (
    continues_sentence,
    ends_sentence,
    find_lists,
    number_sentences,
)
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.recording import is_fixated_only
from relgaze.data.wording import counted
from relgaze.errors import InputError, InputWarning


@dataclass(frozen=True, eq=False)
class DescribedText:
    """Every trial's words, sorted by trial and word number. Arrays have an element for each word.

    A word's place in that order is its *position*. Trials, lines and sentences are numbered from 0
    through the whole table in the same order, with -1 for none.

    Attributes:
        table: the words table in that order, with `line`, `sentence` and `layout` filled in.
        input_rows: where each word stood in the input.
        trial_names: one for each trial.
        spelling: the word without surrounding spaces, and "" for a region without text.
        in_list: the screen is a list of independent sentences.
        direction: 1 where text runs to the right, and -1 where it runs to the left.
        letter_px: the usual width of a letter on the screen, NaN if unknown.
        own_letter_px: the same for this word, which differs in a proportional font.
    """

    table: pd.DataFrame
    input_rows: Ints
    trial_names: list[str]
    trial: Ints
    line: Ints
    sentence: Ints
    number: Floats
    spelling: NDArray[Any]
    in_list: Bools
    left: Floats
    right: Floats
    middle_y: Floats
    direction: Floats
    letter_px: Floats
    own_letter_px: Floats

    def __len__(self) -> int:
        return len(self.trial)

    @cached_property
    def sentences(self) -> Groups:
        return Groups(self.sentence)

    @cached_property
    def is_whole(self) -> Bools:
        """For each sentence: its unfixated words are known too."""
        return ~self.sentences.where(is_fixated_only(self.table).to_numpy()).any()

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """The lines and boxes of each trial that has any, by the trial's name."""
        return layouts_by_trial(self.table)

    @cached_property
    def start_x(self) -> Floats:
        """The edge at which each word begins."""
        return np.where(self.direction < 0, self.right, self.left)

    @cached_property
    def word_in_sentence(self) -> Ints:
        return running_count(np.ones(len(self), dtype=bool), self.sentence)

    @cached_property
    def sentence_texts(self) -> list[str | None]:
        """Each sentence's words with spaces between them, or None if its text is not known."""
        spellings = self.spelling[np.argsort(self.sentence, kind="stable")].tolist()
        sizes = self.sentences.count()
        stops = np.cumsum(sizes) + np.count_nonzero(self.sentence < 0)
        return [
            " ".join(filter(None, spellings[stop - size : stop])) or None if is_whole else None
            for size, stop, is_whole in zip(sizes, stops, self.is_whole, strict=True)
        ]

    @cached_property
    def sentence_table(self) -> pd.DataFrame:
        """A row for each sentence: its `trial`, `sentence`, first `line`, `label` and `layout`."""
        table = self.table.iloc[self.sentences.first_index()].reset_index(drop=True)
        design = [name for name in ("participant", "item") if name in table]
        codes, labels = _label_codes(self.table)
        labelled = self.sentences.where(codes >= 0)
        lowest, highest = labelled.min(codes), labelled.max(codes)
        if (mixed := highest > lowest).any():
            first = table[mixed].iloc[0]
            warnings.warn(
                f"No label on {counted(int(mixed.sum()), 'sentence')}, whose words' labels differ. "
                f"The first is sentence {first['sentence']} of trial {first['trial']!r}. Give the "
                "words table a 'sentence' column, and each sentence one label.",
                InputWarning,
                stacklevel=2,
            )
        label = np.append(labels, np.array([None]))[
            np.where(lowest == highest, lowest, -1).astype(np.int64)
        ]
        keys = table[[*design, "trial", "sentence", "line"]]
        return keys.assign(label=label, layout=table["layout"])


def describe_text(words: pd.DataFrame, settings: MeasureSettings | None = None) -> DescribedText:
    """Sort the words, and infer what the table leaves out: lines, sentences and the layout."""
    settings = settings or MeasureSettings()
    if words.empty:
        words = words.reindex(columns=list(dict.fromkeys([*words, "trial", "word", *EDGES])))
    trial, names = trial_codes(words, "words")
    (number,) = numeric_columns(words, ["word"], "words")
    order = np.lexsort((number, trial))
    table = with_lines(words).iloc[order].reset_index(drop=True)
    trial, number = trial[order], number[order]
    _require_distinct_words(trial, number, names, order)

    table["trial"] = np.array(names, dtype=object)[trial]
    x0, y0, x1, y1, line_number = numeric_columns(table, [*EDGES, "line"], "words")
    left, right, line = np.minimum(x0, x1), np.maximum(x0, x1), pair_codes(trial, line_number)
    spelling, of_each = _spellings(table)

    given = np.full(len(table), np.nan)
    if "sentence" in table:
        (given,) = numeric_columns(table, ["sentence"], "words")
        _require_whole_sentences(given, order)
    in_list = np.full(len(table), settings.layout == "list")
    if settings.layout == "auto":
        found = find_lists(trial, line, given, _label_codes(table)[0])
        in_list = _unless_stated(found, table, trial)[trial]
    by_punctuation = number_sentences(
        trial, of_each(ends_sentence) > 0, of_each(continues_sentence) > 0
    )
    numbered = Groups(trial).where(~np.isnan(given)).any()[trial]
    sentence = np.where(numbered, given, np.where(in_list, line_number, by_punctuation))
    table["sentence"] = pd.array(sentence, dtype="Int64")
    table["layout"] = np.where(in_list, "list", "passage")

    step = following(left + right, changes(line)) - (left + right)
    direction = np.where(Groups(trial).median(step) < 0, -1.0, 1.0)[trial]
    advance = direction * np.where(
        direction < 0,
        following(right, changes(line)) - right,
        following(left, changes(line)) - left,
    )
    usual, own = _letter_widths(trial, right - left, advance, of_each(_letters), of_each(_spaces))
    if settings.letter_width_px:
        usual = own = np.full(len(table), settings.letter_width_px)
    return DescribedText(
        table=table,
        input_rows=order,
        trial_names=names,
        trial=trial,
        line=line,
        sentence=pair_codes(trial, sentence),
        number=number,
        spelling=spelling,
        in_list=in_list,
        left=left,
        right=right,
        middle_y=(y0 + y1) / 2,
        direction=direction,
        letter_px=usual,
        own_letter_px=own,
    )


def _unless_stated(is_list: Bools, table: pd.DataFrame, trial: Ints) -> Bools:
    """A column `layout` decides for its screen, so that a result can be measured again."""
    if "layout" not in table:
        return is_list
    stated = table["layout"].astype("string").str.lower()
    as_list, as_passage = (
        Groups(trial).where(stated.isin([name]).to_numpy(bool)).any()
        for name in ("list", "passage")
    )
    return np.where(as_list != as_passage, as_list, is_list)


def _spellings(
    table: pd.DataFrame,
) -> tuple[NDArray[Any], Callable[[Callable[[str], int]], Floats]]:
    """Each word's text, and a way to apply a function to it: once for each distinct word."""
    codes, distinct = np.full(len(table), -1), []
    if "text" in table:
        codes, distinct = pd.factorize(table["text"])
    texts = [*(str(text).strip() for text in distinct), ""]

    def of_each(function: Callable[[str], int]) -> Floats:
        return np.array([function(text) for text in texts], dtype=np.float64)[codes]

    return np.array(texts, dtype=object)[codes], of_each


def _letters(text: str) -> int:
    return sum(not unicodedata.combining(letter) for letter in text)


def _spaces(text: str) -> int:
    """Chinese and Japanese, whose letters are wide, put no space between words."""
    return int(not text or unicodedata.east_asian_width(text[-1]) not in "WF")


def _letter_widths(
    trial: Ints, width: Floats, advance: Floats, letters: Floats, spaces: Floats
) -> tuple[Floats, Floats]:
    """The screen's letter width, and each word's own.

    A box may or may not take in a space, but the advance to the next word's box always does.
    """
    letters = np.where((letters > 0) & (width > 0), letters, np.nan)
    by_advance = np.where(advance > 0, advance, np.nan) / (letters + spaces)
    by_width = width / letters
    screens = Groups(trial)
    usual = screens.median(np.minimum(by_advance, by_width))
    usual = look_up(np.where(np.isnan(usual), screens.median(by_width), usual), trial)
    last_on_line = np.clip(usual, width / (letters + spaces), by_width)
    return usual, np.where(np.isnan(by_advance), last_on_line, np.minimum(by_advance, by_width))


def _label_codes(table: pd.DataFrame) -> tuple[Ints, NDArray[Any]]:
    if "label" not in table:
        return np.full(len(table), -1), np.array([], dtype=object)
    codes, labels = pd.factorize(table["label"])
    names = np.array([str(label) for label in labels], dtype=object)
    return np.where(look_up(names == "", codes, True), -1, codes), names


def _require_distinct_words(trial: Ints, number: Floats, names: list[str], rows: Ints) -> None:
    if (unnamed := (trial < 0) | np.isnan(number)).any():
        raise InputError(
            f"Row {rows[unnamed].min() + 1} of the words table has no trial or no word number. "
            "Fill it in, or delete the row."
        )
    if len(repeated := np.flatnonzero((np.diff(trial) == 0) & (np.diff(number) == 0))):
        at = repeated[0]
        raise InputError(
            f"The words table has word {number[at]:g} of trial {names[trial[at]]!r} twice. Number "
            "the words across the whole screen, and give every screen its own trial name."
        )


def _require_whole_sentences(numbers: Floats, rows: Ints) -> None:
    if (broken := numbers % 1 > 0).any():
        raise InputError(
            f"Row {rows[broken].min() + 1} of the words table has no whole number for 'sentence'. "
            "Number the sentences from 1."
        )
