"""Result columns that are empty where a measure is undefined."""

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints


def flags(values: Bools, defined: Bools) -> pd.api.extensions.ExtensionArray:
    return pd.arrays.BooleanArray(values, ~defined)


def counts(values: Ints, defined: Bools) -> pd.api.extensions.ExtensionArray:
    return pd.arrays.IntegerArray(values, ~defined)


def amounts(values: Floats, defined: Bools) -> Floats:
    return np.where(defined, values, np.nan)


def ratio(part: Floats, whole: Floats) -> Floats:
    return part / amounts(whole, whole > 0)
