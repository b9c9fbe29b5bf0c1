"""The column `scroll_y` of a table of samples or fixations, however sparsely it was logged."""

from dataclasses import replace

import numpy as np

from relgaze.data.readers import checks
from relgaze.data.scrolling import SCROLL, scroll_of
from relgaze.data.text import Column, Table

SCROLL_COLUMN = Column(SCROLL, number=True, required=False)

# A toolbar above the document, or a bounce at its top, makes the scroll a little negative.
_LOWEST_PX = -500


def with_whole_scroll(table: Table) -> Table:
    """Return the table with a scroll in every row, or without the column if that is empty.

    Where the scroll was logged in rows of its own, those go: they are not lost gaze.
    """
    rows = table.rows
    if SCROLL not in rows:
        return table
    is_logged = rows[SCROLL].notna()
    if not is_logged.any():
        del rows[SCROLL]
        return table
    _require_pixels(table)
    if is_logged.all():
        return table
    if "trial" in rows and rows["trial"].notna().any() and rows["trial"][is_logged].isna().all():
        table.refuse(is_logged, SCROLL, "is in no trial. Name the trial in the rows of the scroll.")
    rows[SCROLL] = scroll_of(rows)
    has_gaze = rows[checks.present(rows, "x", "left_x", "right_x")].notna().any(axis=1)
    is_event = (is_logged & ~has_gaze).to_numpy()
    if "time_ms" in rows and 2 * is_event.sum() > is_logged.sum():
        return replace(table, rows=checks.taken(rows, ~is_event))
    return table


def _require_pixels(table: Table) -> None:
    scroll = table.rows[SCROLL]
    remedy = "Give the pixels of the document above the screen's top"
    table.refuse(np.isinf(scroll), SCROLL, f"is not a distance. {remedy}.")
    table.refuse(
        scroll < _LOWEST_PX,
        SCROLL,
        f"puts the document's top far below the screen's. {remedy}, which rise as the reader "
        "scrolls down, and leave an unknown value empty.",
    )
    if scroll.abs().max() <= 1:
        table.refuse(scroll % 1 > 0, SCROLL, f"seems to be a share of the document. {remedy}.")
