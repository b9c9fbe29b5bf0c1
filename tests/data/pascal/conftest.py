import numpy as np
import pandas as pd
import pytest

# Written out, so that a slip in the reader's own list shows.
HEADER = """lineNo assgNo fixcount firstPassCnt P1stFixation P2stFixation prevFixDur firstfixDur
firstPassFixDur nextFixDur firstSaccLen lastSaccLen prevFixPos landingPos leavingPos totalFixDur
meanFixDur nRegressFrom regressLen nextWordRegress regressDur pupilDiamMax pupilDiamLag timePrtctg
nWordsInTitle titleNo wordNo label"""


@pytest.fixture
def invented():
    """Three participants read the same eight screens of ten lines, with two visits to a line."""
    random = np.random.default_rng(0)
    trial, line, visit = (axis.ravel() for axis in np.indices((24, 10, 2)))
    rows = pd.DataFrame(random.integers(1, 400, (len(trial), 28)), columns=HEADER.split())
    for flag in ("P1stFixation", "P2stFixation", "nextWordRegress"):
        rows[flag] %= 2
    return rows.assign(
        lineNo=rows.index + 1,
        assgNo=trial + 1,
        landingPos=rows["landingPos"] / 4,
        pupilDiamMax=rows["pupilDiamMax"] / 16 - 9,
        nWordsInTitle=random.integers(3, 10, (8, 10))[trial % 8, line],
        titleNo=line + 1,
        wordNo=visit + 1,
        label=random.integers(0, 3, (8, 10))[trial % 8, line],
    )
