"""The scale on which features are standardised."""

import pandas as pd

from relgaze.data.arrays import Floats

FURTHEST = 6.0
"""In standard deviations. One wild value must not outweigh all the other evidence."""

SMALLEST_SCALE = 1e-9
"""Below this, a standard deviation is only rounding."""


def centres_and_scales(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation: 0 if it is empty, 1 if it is constant."""
    scales = table.std().where(lambda scale: scale > SMALLEST_SCALE, 1.0)
    return table.mean().fillna(0).to_numpy(), scales.to_numpy()
