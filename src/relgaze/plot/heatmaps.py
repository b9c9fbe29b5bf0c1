"""A heat map by word, of one trial or of all the readers of an item."""

import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize, to_hex
from matplotlib.figure import Figure

from relgaze.data.arrays import Floats
from relgaze.data.wording import counted, first_few
from relgaze.errors import InputError, InputWarning, unknown_choice
from relgaze.plot import panels
from relgaze.plot.lettering import one_line
from relgaze.plot.words import corners, draw_words, fitting_width_in, is_noisy, word_boxes
from relgaze.report.colours import ink_on
from relgaze.report.figures import house_style
from relgaze.report.scanpaths import EDGES
from relgaze.study.trial import Trial

# Lightness falls steadily along it, so it survives any colour blindness, and printing in grey.
_SHADES = ListedColormap(colormaps["YlOrBr"](np.linspace(0.06, 0.92, 256))).with_extremes(
    bad="white"
)
_NOT_MEASURES = {"session", "word", "line", "sentence", "unreliable", *EDGES}
_UNITS = ("ms", "px", "letters")
_MEASURE_TYPES = {"integer", "floating", "mixed-integer-float", "boolean", "empty"}


@house_style()
def heatmap(
    trial: Trial | Iterable[Trial],
    ax: Axes | None = None,
    *,
    measure: str = "total_time_ms",
    vmax: float | None = None,
) -> Figure:
    """Shade each word by a reading measure, for one trial or as the mean of an item's readers.

    A word's mean is over the readers who have the measure, and a word that nobody has it for stays
    white. Readers may have seen the lines in different orders: the first one's screen is drawn.

    Args:
        trial: a trial from `Study.trial`, or the trials of one item from `Study.readings`.
        ax: the axes to draw on. By default a new figure is made.
        measure: a column of `Study.words` with numbers or truth values, such as "first_pass_ms",
            "fixation_count" or "skipped".
        vmax: the value of the darkest shade, which lets several maps share a scale. By default it
            is the largest value, unless a few words lie far above the rest.

    Returns:
        The figure. Its first axes are in the pixels of the word boxes.

    Example:
        >>> study = relgaze.Study("my-study")
        >>> trial = study.trial("P01", "7")
        >>> figure = relgaze.plot.heatmap(trial, measure="first_pass_ms")
        >>> figure = relgaze.plot.heatmap(study.readings(trial.facts["item"]))
        >>> figure.savefig("heatmap.svg")
    """
    trials = _trials_of_one_item(trial)
    screens = [words for words in map(word_boxes, trials) if len(words)]
    if not screens:
        raise InputError(
            f"{panels.title_of(trials[0])} has no word boxes, which a heat map needs. Import its "
            "recording again with a words table, or draw its scanpath or timeline."
        )
    words = screens[0]
    values = _mean_by_word(screens, measure)
    scale = _scale(values, vmax)
    edges = corners(words).reshape(-1, 2)
    margin = 0.005 * max(np.ptp(edges[:, 0]), 100)
    (left, top), (right, bottom) = edges.min(axis=0) - margin, edges.max(axis=0) + margin
    notes = list(_notes(trials, values))
    width_in = fitting_width_in(words, right - left)
    height_in = width_in * (bottom - top) / (right - left) + 0.85 + 0.14 * len(notes)
    (axes,) = panels.given_axes(ax) or panels.new_axes(width_in, height_in)

    boxes = PolyCollection(list(corners(words)), cmap=_SHADES, norm=scale, label=measure)
    boxes.set(array=values, edgecolor="white", linewidth=0.8)
    axes.add_collection(boxes)
    draw_words(axes, words, [ink_on(to_hex(shade)) for shade in _SHADES(scale(values))])
    panels.show_area(axes, left, top, right, bottom)
    panels.caption(axes, _title(trials, len(screens)), notes)
    height_in = axes.bbox.height / axes.figure.dpi
    bar = axes.figure.colorbar(
        boxes,
        ax=axes,
        location="bottom",
        shrink=0.45,
        aspect=28,
        fraction=0.3 if height_in < 1.5 else 0.15,
        pad=min(0.1, 0.08 / height_in) if axes.figure.get_constrained_layout() else 0.15,
        extend="max" if (scale(values) > 1).any() else "neither",
    )
    bar.set_label(_label(measure, len(screens)), fontsize=8, parse_math=False)
    bar.ax.tick_params(labelsize=8, length=2)
    bar.ax.spines["outline"].set_visible(False)
    return panels.finish([axes])


def _trials_of_one_item(given: Trial | Iterable[Trial]) -> list[Trial]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | pd.DataFrame)
    trials: list[Trial] = list(given) if is_several else [given]  # type: ignore[arg-type, list-item]
    if not trials:
        raise InputError("`trial` holds no trials. Give one, or those of study.readings(item).")
    for trial in trials:
        panels.check_trial(trial)
    items = list(dict.fromkeys(str(trial.facts.get("item")) for trial in trials))
    if len(items) > 1:
        raise InputError(
            f"`trial` holds trials of different items: {first_few(items)}. A heat map is of one "
            "text, so give those of study.readings(item)."
        )
    return trials


def _mean_by_word(screens: Sequence[pd.DataFrame], measure: str) -> Floats:
    """Return the readers' mean for each word of the first screen: shape (words,)."""
    first, columns, n_different = screens[0], [], 0
    wanted = {unit: _identities(first, unit) for unit in ("sentence", "line")}
    for words in screens:
        values = np.append(_values(words, measure), np.nan)
        # A word that this reader lacks is at -1, which is the NaN.
        matches = (_identities(words, unit).get_indexer(own) for unit, own in wanted.items())
        at = max(matches, key=lambda at: int((at >= 0).sum()))
        n_different += bool((at < 0).any() or len(words) != len(first))
        columns.append(values[at])
    if n_different:
        warnings.warn(
            f"The text of {counted(n_different, 'trial')} differs from that of the first, which is "
            "drawn. They count only for the sentences that are the same.",
            InputWarning,
            stacklevel=4,
        )
    return pd.DataFrame(columns).mean().to_numpy()


def _identities(words: pd.DataFrame, unit: str) -> pd.Index:
    """Name each word by what shuffling keeps: its sentence's or line's text, and its place."""
    numbers = words[unit].astype(float).fillna(-1)
    texts = words["text"].groupby(numbers).agg(" ".join)
    repeat = texts.groupby(texts).cumcount()
    place = words.groupby(numbers).cumcount()
    return pd.MultiIndex.from_arrays([numbers.map(texts), numbers.map(repeat), place])


def _values(words: pd.DataFrame, measure: str) -> Floats:
    def is_measure(name: str) -> bool:
        kind = pd.api.types.infer_dtype(words[name].dropna())
        return name not in _NOT_MEASURES and kind in _MEASURE_TYPES

    if measure not in list(words) or not is_measure(measure):
        raise unknown_choice("numeric word `measure`", measure, filter(is_measure, words))
    values = words[measure].astype("Float64").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _scale(values: Floats, vmax: float | None) -> Normalize:
    known = values[~np.isnan(values)]
    low = known.min(initial=0)
    if vmax is None:
        above = known[known > 0]
        # One very long look would otherwise leave all the other words pale.
        vmax = min(above.max(), 2 * np.quantile(above, 0.9)) if len(above) else 1
    elif not (isinstance(vmax, int | float | np.number) and low < vmax < np.inf):
        raise InputError(f"`vmax` is {vmax!r}. Give a number above {low:g}, or leave it out.")
    return Normalize(low, vmax)


def _title(trials: Sequence[Trial], n_readings: int) -> str:
    if len(trials) == 1:
        return panels.title_of(trials[0])
    item = trials[0].facts.get("item")
    return f"{item}, {counted(n_readings, 'reading')}{panels.simulated_mark(trials)}"


def _label(measure: str, n_readings: int) -> str:
    """Return words such as "Mean total time (ms)" for the column `total_time_ms`."""
    stem, _, unit = measure.rpartition("_")
    name = f"{stem} ({unit})" if stem and unit in _UNITS else measure
    name = one_line(f"{'mean ' * (n_readings > 1)}{name.replace('_', ' ')}")
    return name[:1].upper() + name[1:]


def _notes(trials: Sequence[Trial], values: Floats) -> Iterator[str]:
    if n_noisy := sum(map(is_noisy, trials)):
        where = f" in {n_noisy} of {len(trials)} trials" * (len(trials) > 1)
        yield f"These measures are unreliable: the gaze is too noisy for words{where}."
    if len(trials) > 1:
        yield "A word's mean is over the readers who have a value for it."
    if np.isnan(values).any():
        yield "White words have no value."
