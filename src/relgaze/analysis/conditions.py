"""The reading measures by condition and region, as means of participants' means."""

import re

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from relgaze.analysis.measures.columns import WORD_MEASURES

MEASURES = {each.name: each for each in WORD_MEASURES if each.type != "text"}
CELL = ["task", "region", "condition"]
COLUMNS = [*CELL, "measure", "mean", "ci_low", "ci_high", "se", "participants", "observations"]

_LEVEL = 0.95


def participant_totals(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the `sum` and `count` of each measure's defined values, by cell and participant.

    Args:
        rows: words or regions, with `participant`, `word`, the `MEASURES`, and the columns of
            `CELL`, which are "" where there is no region or no condition.
    """
    values = rows[[*MEASURES, "word"]].astype(float)
    groups = values.groupby([rows[key].astype(object) for key in (*CELL, "participant")])
    return pd.concat({"sum": groups.sum(), "count": groups.count()}, axis=1)


def condition_means(totals: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each cell and measure, with Student's 95% interval over participants.

    A participant without a value in a cell, such as one who always skipped the region, is no part
    of its mean. An interval ends where the measure's range does. Regions are in reading order.

    Args:
        totals: tables from `participant_totals`, joined. A participant may be in several.
    """
    totals = totals.groupby(level=[*CELL, "participant"]).sum()
    cells = (totals["sum"] / totals["count"]).groupby(level=CELL)
    found = {
        "mean": cells.mean(),
        "se": cells.sem(),
        "participants": cells.count(),
        "observations": totals["count"].groupby(level=CELL).sum(),
    }
    place = found["mean"]["word"].groupby(level=["task", "region"]).transform("mean").to_dict()
    order = sorted(place, key=lambda cell: (cell[0], place[cell], cell[1], _by_number(cell[2])))
    table = pd.DataFrame(
        [(*cell, measure) for cell in order for measure in MEASURES], columns=[*CELL, "measure"]
    ).assign(**{key: x.loc[order, list(MEASURES)].to_numpy().ravel() for key, x in found.items()})

    half = stdtrit(table["participants"] - 1, (1 + _LEVEL) / 2) * table["se"]
    entries = [MEASURES[name] for name in table["measure"]]
    least = [-np.inf if each.unit == "letters" else 0 for each in entries]
    most = [1 if each.type == "boolean" else np.inf for each in entries]
    table["ci_low"] = np.maximum(table["mean"] - half, least)
    table["ci_high"] = np.minimum(table["mean"] + half, most)
    table[CELL] = table[CELL].mask(table[CELL] == "")
    return table[COLUMNS]


def _by_number(name: str) -> tuple[bool, list[str | int]]:
    """Sort "c2" before "c10", and the trials without a condition last."""
    parts = re.split(r"([0-9]{1,18})", name)
    return not name, [int(part) if at % 2 else part for at, part in enumerate(parts)]
