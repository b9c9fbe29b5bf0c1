"""Models for tests of live estimates. They are here so that the worker process can import them."""

import os
import time
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from relgaze.workflows.builtin import load_builtin

builtin = cache(load_builtin)


class Remembering:
    """Depends on every feature of every earlier sentence of the reader, and on their order."""

    classes_ = np.array(["I", "R"])

    def predict_proba(self, batch):
        own = np.array([np.nansum(np.log1p(np.abs(rows))) for rows in batch.sequences()])
        so_far = pd.Series(own).groupby(batch.index["participant"].to_numpy())
        chance = 0.5 + 0.4 * np.sin(so_far.cumsum() + own * so_far.cumcount()).to_numpy()
        return np.column_stack([chance, 1 - chance])


class Faulty:
    classes_ = np.array(["I", "R"])

    def __init__(self, fault):
        self.fault = fault

    def predict_proba(self, *arguments):
        if self.fault == "dies":
            os._exit(1)
        if self.fault == "hangs":
            time.sleep(60)
        raise ZeroDivisionError("no luck")


def remembering():
    return replace(builtin(), model=Remembering())


def faulty(fault):
    return replace(builtin(), model=Faulty(fault), partial=Faulty(fault))
