"""The measures by condition and region, as the report's tables and figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from relgaze.analysis.conditions import MEASURES
from relgaze.data.arrays import Floats
from relgaze.report.colours import COLOURS, MARKERS, YELLOW
from relgaze.report.figures import house_style, new_figure
from relgaze.report.trials import Row, records

FIGURE = "conditions"

_MOST_CELLS = 200
_MOST_TICKS = 30
# Yellow is too faint for thin lines on white.
_STYLES = list(zip([each for each in COLOURS if each != YELLOW], MARKERS, strict=True))
_WIDTH_IN = 7.0
"""The width of a journal's page, so that the type keeps its size in print."""
_LETTERS_ACROSS = 80


class Column(NamedTuple):
    """How one measure is shown. `factor` turns a share into a percentage."""

    measure: str
    title: str
    unit: str
    factor: int
    decimals: int


def _column(measure: str, title: str) -> Column:
    entry = MEASURES[measure]
    if entry.type == "boolean":
        return Column(measure, title, "%", 100, 1)
    return Column(measure, title, entry.unit, 1, 0 if entry.unit == "ms" else 2)


_USUAL = {
    "first_fixation_ms": "First fixation",
    "first_pass_ms": "First pass",
    "go_past_ms": "Go-past time",
    "total_time_ms": "Total time",
    "skipped": "Skipped",
    "regressed_out": "Regressed out",
}
_DRAWN = [_column(*each) for each in _USUAL.items()]
_OTHERS = [_column(name, name) for name in MEASURES if name not in _USUAL]
TABLES = [_DRAWN, *(_OTHERS[at : at + 6] for at in range(0, len(_OTHERS), 6))]
"""The columns of each table. The first has the measures that papers usually give."""


@dataclass(frozen=True, eq=False)
class TaskConditions:
    """One task's rows of the conditions table, with a name for every region and condition.

    Attributes:
        keys: of "region" and "condition", those that the task has.
    """

    task: str
    table: pd.DataFrame
    keys: Sequence[str]
    simulated: bool

    @property
    def n_cells(self) -> int:
        return len(self.table) // len(MEASURES)

    @property
    def n_participants(self) -> int:
        """The most that any cell has."""
        return int(self.table["participants"].max())

    @property
    def cells(self) -> list[dict[str, Row]]:
        """The rows by measure, for as many regions and conditions as a page can hold."""
        cells: dict[tuple[str, str], dict[str, Row]] = {}
        for row in records(self.table[: _MOST_CELLS * len(MEASURES)]):
            cells.setdefault((row["region"], row["condition"]), {})[row["measure"]] = row
        return list(cells.values())


def task_conditions(conditions: pd.DataFrame, trials: pd.DataFrame) -> Iterator[TaskConditions]:
    """Divide the conditions table by task. `trials` tells whose gaze is simulated."""
    for task in conditions["task"].unique() if len(conditions) else ():
        own = conditions[conditions["task"] == task]
        keys = [key for key in ("region", "condition") if own[key].notna().any()]
        named = own.fillna({"region": "All words", "condition": "(none)"})
        sources = set(trials["source"][trials["task"] == task]) - {"replay"}
        yield TaskConditions(task, named, keys, sources - {"mouse"} == {"simulated"})


@house_style()
def conditions_figure(own: TaskConditions) -> Figure | None:
    """Draw a panel for each usual measure, or nothing if the cells are too many to tell apart.

    Regions run along the axis, and each condition has a colour and a shape. They change places
    where there is one region, or more conditions than colours.
    """
    names = {key: list(own.table[key].unique()) for key in ("region", "condition")}
    along, apart = "region", "condition"
    if len(names[apart]) > (len(_STYLES) if names[along][1:] else 1):
        along, apart = apart, along
    ticks, series = names[along], names[apart]
    if len(ticks) > _MOST_TICKS or len(series) > len(_STYLES):
        return None
    n_columns = 3 if own.n_cells <= 12 else 2 if own.n_cells <= 32 else 1
    n_rows = len(_DRAWN) // n_columns
    labels = [_shortened(name) for name in ticks]
    longest = max(map(len, labels))
    is_slanted = (longest + 1) * len(ticks) > _LETTERS_ACROSS / n_columns
    height_in = 1 + n_rows * (1.9 if n_columns > 1 else 1.3) + is_slanted * longest * 0.05
    figure = new_figure(_WIDTH_IN, height_in)
    panels = figure.subplots(n_rows, n_columns, sharex=True, squeeze=False)
    cells = own.table.set_index(["measure", apart, along])
    wanted = pd.MultiIndex.from_product([series, ticks])
    for axes, column in zip(panels.flat, _DRAWN, strict=True):
        values = cells.loc[column.measure].reindex(wanted)[["mean", "ci_low", "ci_high"]]
        _draw(axes, column.factor * values.to_numpy(float).reshape(len(series), len(ticks), 3))
        axes.set_title(f"{column.title} ({column.unit})")
    for axes in panels[-1]:
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
        axes.set_xticks(range(len(ticks)), labels, **slant)
        axes.set_xlabel(along.capitalize())
    if apart in own.keys:
        entries = [_shortened(name) for name in series]
        fitting = max(1, _LETTERS_ACROSS // (max(map(len, entries)) + 7))
        marks = panels[0, 0].containers
        figure.legend(
            marks, entries, loc="outside lower center", ncols=fitting, title=apart.capitalize()
        )
    if own.simulated:
        figure.suptitle("Simulated gaze", x=0.99, ha="right", size="small")
    return figure


def _draw(axes: Axes, values: Floats) -> None:
    """Draw (series, ticks, 3) means with the ends of their intervals, the series side by side."""
    n_series, n_ticks, _ = values.shape
    step = min(0.2, 0.7 / n_series)
    for at, (mean, low, high) in enumerate(values.transpose(0, 2, 1)):
        colour, marker = _STYLES[at]
        x = np.arange(n_ticks) + step * (at - (n_series - 1) / 2)
        reach = [mean - low, high - mean]
        axes.errorbar(x, mean, reach, fmt=marker, color=colour, markersize=4, elinewidth=1.1)
    axes.set_xlim(-0.5, n_ticks - 0.5)
    axes.grid(axis="y")
    if np.isnan(values).all():
        axes.set_yticks([])
        axes.text(0.5, 0.5, "No values", ha="center", transform=axes.transAxes)
    elif np.nanmax(values) - (least := np.nanmin(values)) < 1:
        # Otherwise a measure that is always 0 gets an axis from -0.04 to 0.04.
        axes.set_ylim(least - 0.2, least + 4.2)


def _shortened(name: str) -> str:
    """Keep both ends of a long name, since the names of conditions often differ only at one."""
    return name if len(name) <= 28 else f"{name[:13]}…{name[-14:]}"
