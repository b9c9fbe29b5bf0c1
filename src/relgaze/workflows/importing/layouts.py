"""Labels that arrive later change no layout, though a first table's labels help to infer it."""

import pandas as pd

from relgaze.analysis.measures.text import describe_text
from relgaze.data.wording import counted
from relgaze.errors import warn


def layouts_of(words: pd.DataFrame) -> pd.Series:
    """Return each trial's layout, as stated or inferred."""
    return describe_text(words).table.groupby("trial")["layout"].first()


def stating(words: pd.DataFrame, layouts: pd.Series) -> pd.DataFrame:
    """Return the words with these trials' layouts in their column `layout`."""
    if layouts.empty:
        return words
    stated = words["trial"].map(layouts).astype("string")
    return words.assign(layout=stated.fillna(words["layout"]) if "layout" in words else stated)


def warn_of_kept_layouts(n_screens: int) -> None:
    if n_screens:
        warn(
            f"By these labels, {counted(n_screens, 'screen')} would be taken for another layout. "
            "Labels change no measure, so each keeps the one that it had. To change that, "
            "give the words a column layout with list or passage."
        )
