"""Every source's predictions, each made without the picks or the gaze of the title's own screen.

The one exception is the source `gaze`, which is the only way in for a screen's own gaze.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.workflows.recommend.evidence import Evidence
from relgaze.workflows.recommend.gaze import GazeJudge
from relgaze.workflows.recommend.sources import SOURCES

N_FOLDS = 5


class HeldOut:
    """Predicts for `users`, the first of whom is the participant.

    The others stand in for the participant when the mixture is fitted. So the sources are told no
    more of them: as few screens, and none of their picks if the participant has none.
    """

    def __init__(
        self, evidence: Evidence, judge: GazeJudge, users: Sequence[str], texts: Sequence[str]
    ) -> None:
        self._evidence, self._judge = evidence, judge
        self.sources = {name: source(evidence, users, texts) for name, source in SOURCES.items()}
        own = evidence.of(users[0])
        self._uses_picks = bool(own["liked"].notna().any())
        self._n_screens = own["screen"].nunique()
        self._folds = (evidence.history["screen"] % N_FOLDS).to_numpy()

    def seen(self, user: str) -> pd.DataFrame:
        """The user's rows of the history, with a column of chances for each source."""
        own = self._evidence.of(user)
        parts = []
        for fold in np.unique(self._folds[own.index]).tolist():
            targets = own[self._folds[own.index] == fold]
            gaze = self._judge.chances(user, self.hidden(user, fold))[targets.index]
            parts.append(self._predicted(user, fold, targets.assign(gaze=gaze)))
        return pd.concat(parts).sort_index()

    def unseen(self, user: str, targets: pd.DataFrame) -> pd.DataFrame:
        """The same for targets that the user was never shown."""
        return self._predicted(user, None, targets.assign(gaze=np.nan))

    def hidden(self, user: str, fold: int | None) -> NDArray[np.bool_]:
        """(history,). The picks that gaze's model must not know, for this user and fold."""
        if not self._uses_picks:
            return (self._evidence.history["user"] == user).to_numpy()
        # Everyone's fold is hidden at once, so that one model serves all users.
        return np.asarray(self._folds == fold)

    def feedback(self, user: str, fold: int | None = None) -> pd.DataFrame:
        """`item, text, liked` for the user's other screens: the pick, or else gaze's chance."""
        own = self._evidence.of(user)
        own = own[(self._folds[own.index] != fold) & (own["screen"] < self._n_screens)]
        hidden = self.hidden(user, fold)
        liked = own["liked"].mask(hidden[own.index])
        if liked.isna().any():
            liked = liked.fillna(self._judge.chances(user, hidden))
        return own[["item", "text"]].assign(liked=liked).dropna(subset="liked")

    def _predicted(self, user: str, fold: int | None, targets: pd.DataFrame) -> pd.DataFrame:
        feedback, blind = self.feedback(user, fold), targets[["item", "text"]]
        chances = {name: each.chances(user, feedback, blind) for name, each in self.sources.items()}
        return targets.assign(**chances)
