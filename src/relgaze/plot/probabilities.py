"""The probability of each class, beside each sentence."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from relgaze.errors import InputError
from relgaze.plot import panels
from relgaze.plot.lettering import is_right_to_left, one_line, width_of, wrapped, write
from relgaze.plot.words import word_boxes
from relgaze.report.colours import MEANINGS, RULE, SOFT, class_styles, ink_on
from relgaze.report.figures import house_style
from relgaze.report.trials import records
from relgaze.study.trial import Trial

# The plot's unit is the font size.
_WIDTH, _TEXT_LEFT, _BAR_WIDTH, _GAP = 62.0, 2.2, 15.0, 1.2
_LEADING, _PADDING, _BAR_HEIGHT = 1.3, 0.45, 1.45
_MOST_LINES, _WIDEST_LABEL = 8, 9.0


class _SentenceRow(NamedTuple):
    number: str
    text: str
    label: str
    probabilities: Mapping[str, float]
    was_read: bool = True


@house_style()
def relevance(
    trial: Trial,
    ax: Axes | None = None,
    *,
    model: Any = "builtin",
    predictions: pd.DataFrame | None = None,
) -> Figure:
    """List a trial's sentences in the screen's order, each with a bar of its class probabilities.

    A sentence's own label, if it has one, stands to the right of its bar. A paragraph without words
    is named by its lines. A model of whole screens gives a single row.

    Args:
        trial: the trial, from `Study.trial`.
        ax: the axes to draw on. By default a new figure is made.
        model: the model that predicts, as `Study.predict` takes it.
        predictions: a predictions table to draw in place of the model's, such as the held-out one
            of an evaluation. Rows of other trials are ignored.

    Returns:
        The figure.

    Example:
        >>> trial = relgaze.Study("my-study").trial("P01", "7")
        >>> figure = relgaze.plot.relevance(trial, model="builtin")
        >>> figure.savefig("relevance.pdf")
    """
    panels.check_trial(trial)
    given = panels.given_axes(ax)
    table = trial.predict(model) if predictions is None else _own_rows(predictions, trial)
    classes = [name[2:] for name in table if str(name).startswith("p_")]
    colours = {name: style.colour for name, style in class_styles(classes).items()}
    rows = _rows(trial, table, list(colours))

    label_width = max(min(width_of(row.label), _WIDEST_LABEL) for row in rows)
    label_left = _WIDTH - max(label_width, width_of("Label"))
    bar_left = (label_left - _GAP if label_width else _WIDTH) - _BAR_WIDTH
    text_right = bar_left - _GAP
    prompt = wrapped(_text(trial.facts.get("prompt")), _WIDTH, _MOST_LINES)
    texts = [wrapped(row.text, text_right - _TEXT_LEFT, _MOST_LINES) for row in rows]
    tops = _LEADING * (len(prompt) + 1.5) + np.cumsum(
        [0, *(_LEADING * len(lines) + 2 * _PADDING for lines in texts)]
    )
    key = _key_places(list(colours))
    height = tops[-1] + _LEADING * (max((row for _, row in key.values()), default=-1) + 2)
    (axes,) = given or panels.new_axes(panels.WIDTH_IN, panels.WIDTH_IN * height / _WIDTH + 0.3)

    _write_lines(axes, prompt, 0, _WIDTH, _LEADING / 2)
    write(axes, 0, tops[0] - 0.9, "Sentence", 0.9, color=SOFT)
    write(axes, bar_left, tops[0] - 0.9, "Probability", 0.9, color=SOFT)
    if label_width:
        write(axes, label_left, tops[0] - 0.9, "Label", 0.9, color=SOFT)
    axes.hlines(tops, 0, _WIDTH, RULE, linewidth=0.5)
    for row, lines, top in zip(rows, texts, tops, strict=False):
        y = top + _PADDING + _LEADING / 2
        write(axes, _TEXT_LEFT - 0.7, y, row.number, 0.8, color=SOFT, ha="right")
        _write_lines(axes, lines, _TEXT_LEFT, text_right, y)
        _draw_bar(axes, bar_left, y, row.probabilities, colours)
        if not row.probabilities:
            reason = "no prediction" if row.was_read else "not looked at"
            write(axes, bar_left, y, reason, 0.9, color=SOFT)
        _write_lines(axes, wrapped(row.label, _WIDEST_LABEL, 1), label_left, _WIDTH, y)
    for name, (x, line) in key.items():
        y = tops[-1] + _LEADING * (line + 1)
        axes.barh(y, 0.9, 0.9, x, color=colours[name])
        write(axes, x + 1.3, y, _meaning(name), 0.9, color=SOFT)
    panels.show_area(axes, 0, 0, _WIDTH, height)
    panels.caption(axes, panels.title_of(trial))
    return panels.finish([axes])


def _own_rows(predictions: pd.DataFrame, trial: Trial) -> pd.DataFrame:
    """Return the trial's rows of a table that the user gave, which must have one a sentence."""
    columns = list(map(str, predictions)) if isinstance(predictions, pd.DataFrame) else []
    if "sentence" not in columns or not any(name.startswith("p_") for name in columns):
        raise InputError(
            "`predictions` must be a DataFrame with the column `sentence`, and one such as `p_R` "
            "for each class. Give the result of study.predict(model)."
        )
    for column, name in ("participant", trial.participant), ("trial", trial.name):
        if column in columns:
            predictions = predictions[predictions[column].astype(str) == name]
    where = f"participant {trial.participant!r}, trial {trial.name!r}"
    if predictions.empty:
        raise InputError(
            f"`predictions` has no row of {where}. Give a table that has, with its ids read as "
            "text, or pass `model` instead."
        )
    if predictions["sentence"].duplicated().any():
        raise InputError(
            f"`predictions` has several rows for a sentence of {where}. Keep those of one model."
        )
    return predictions


def _rows(trial: Trial, predictions: pd.DataFrame, classes: list[str]) -> list[_SentenceRow]:
    predicted = {
        None if row.get("sentence") is None else int(row["sentence"]): {
            name: row[f"p_{name}"] for name in classes if row[f"p_{name}"] is not None
        }
        for row in records(predictions)
    }
    if None in predicted or (list(predicted) == [1] and _is_one_unit(trial)):
        whole = predicted.get(None) or predicted.get(1, {})
        return [_SentenceRow("", "The whole screen", _text(trial.facts.get("label")), whole)]
    if trial.sentences.empty:
        raise InputError(
            f"{panels.title_of(trial)} has no sentences to judge. Import its recording again with "
            "a words table, or draw its scanpath or timeline."
        )
    lines = word_boxes(trial).groupby("sentence")["line"].agg(["min", "max"])
    rows = []
    for row in records(trial.sentences.sort_values(["line", "sentence"])):
        number = int(row["sentence"])
        first, last = lines.loc[number] if number in lines.index else (np.nan, np.nan)
        place = f"Lines {first:.0f} to {last:.0f}" if last > first else f"Line {first:.0f}"
        text, label = _text(row.get("text")) or place, _text(row.get("label"))
        was_read = bool(row.get("fixated", True))
        rows.append(_SentenceRow(str(number), text, label, predicted.get(number, {}), was_read))
    return rows


def _is_one_unit(trial: Trial) -> bool:
    """Return whether a lone prediction, of sentence 1, stands for the trial's whole screen."""
    if _text(trial.facts.get("label")):
        return True
    sentences = trial.sentences.reindex(columns=["sentence", "label", "fixated"])
    if sentences["label"].notna().any():
        return False
    # A model of sentences would have predicted the others that were looked at.
    others = sentences["fixated"][sentences["sentence"] != 1]
    return bool(others.eq(True).any())


def _text(value: Any) -> str:
    return "" if pd.isna(value) else one_line(value)


def _meaning(name: str) -> str:
    return wrapped(one_line(f"{name} {MEANINGS.get(name, '')}") or "?", _WIDTH / 2, 1)[0]


def _key_places(classes: list[str]) -> dict[str, tuple[float, int]]:
    """Return the x and the line, from 0, of each class in the key."""
    places, x, line = {}, _TEXT_LEFT, 0
    for name in classes:
        width = width_of(_meaning(name)) + 2.5
        if x + width > _WIDTH:
            x, line = _TEXT_LEFT, line + 1
        places[name] = x, line
        x += width
    return places


def _write_lines(axes: Axes, lines: list[str], left: float, right: float, y: float) -> None:
    x, side = (right, "right") if is_right_to_left("".join(lines)) else (left, "left")
    for at, line in enumerate(lines):
        write(axes, x, y + at * _LEADING, line, 1, ha=side)


def _draw_bar(
    axes: Axes,
    left: float,
    y: float,
    probabilities: Mapping[str, float],
    colours: Mapping[str, str],
) -> None:
    """Stack the probabilities, and name each that has room, so that colour is not the only cue."""
    for name, probability in probabilities.items():
        width, size = probability * _BAR_WIDTH, 0.85
        (part,) = axes.barh(y, width, _BAR_HEIGHT, left, color=colours[name], ec="white", lw=0.5)
        part.set_label(f"_p_{name}")
        texts = f"{one_line(name)}: {probability:.0%}", f"{probability:.0%}"
        if text := next((each for each in texts if size * width_of(each) + 0.3 < width), None):
            write(axes, left + width / 2, y, text, size, ha="center", color=ink_on(colours[name]))
        left += width
