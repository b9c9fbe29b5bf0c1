"""`scroll_y`: how many pixels of a document lie above the screen's top.

Samples and fixations always keep `y` on the screen, where the tracker measured it. Word boxes are
in the document's pixels. `in_document` is the one way from the first to the second.
"""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.errors import InputError

SCROLL = "scroll_y"


def scroll_of(table: pd.DataFrame) -> Floats:
    """Return the scroll in pixels at each row of samples or fixations: shape (rows,).

    An empty cell repeats its trial's last value, since programs often log only the changes.
    Before a trial's first value, and in a table without the column, the document is at its top.
    """
    if SCROLL not in table:
        return np.zeros(len(table))
    try:
        # A study that was imported before the column had a meaning holds it as text.
        scroll = table[SCROLL].astype(np.float64).to_numpy()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Column {SCROLL!r} holds something other than numbers ({error}). Give the pixels of "
            "the document above the screen's top, or rename the column."
        ) from None
    if not np.isnan(scroll).any():
        return scroll
    rows = table.filter(["participant", "trial", "time_ms", "start_ms"]).reset_index(drop=True)
    rows[SCROLL] = scroll
    for time in rows.columns.intersection(["time_ms", "start_ms"]):
        rows = rows.sort_values(time, kind="stable")
    keys = [pd.factorize(rows[name])[0] for name in ("participant", "trial") if name in rows]
    filled = rows[SCROLL].groupby(keys).ffill() if keys else rows[SCROLL].ffill()
    return filled.fillna(0.0).sort_index().to_numpy()


def in_document(table: pd.DataFrame) -> pd.DataFrame:
    """Return samples or fixations with `y` in pixels from the top of the document.

    The result has no `scroll_y`, so converting it again changes nothing. A table without that
    column is returned as it is. `corrected_y`, being a line's middle, needs no converting.
    """
    if SCROLL not in table:
        return table
    scroll = scroll_of(table)
    moved = {name: table[name] + scroll for name in ("y", "left_y", "right_y") if name in table}
    return table.drop(columns=SCROLL).assign(**moved)
