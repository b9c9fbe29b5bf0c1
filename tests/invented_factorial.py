"""An invented 2 x 2 reading experiment in a Latin square, whose effects are known."""

import numpy as np
import pandas as pd

from relgaze.data.recording import Recording
from tests.invented_readings import SCREEN, add_session

REGIONS = [None, "subject", "subject", "target", "spillover", "spillover", None]
# On the logarithm of a fixation's duration. The first three are of the target alone.
EFFECTS = {"ambiguous": 0.2, "unrelated": 0.1, "both": 0.15, "zipf": -0.08}


def factorial_reading(person, n_items=16):
    """Return a recording, and its words with their trial's columns and `ms`, empty if skipped."""
    rng, of_items = np.random.default_rng([1, person]), np.random.default_rng(0)
    item, place = np.divmod(np.arange(n_items * len(REGIONS)), len(REGIONS))
    ambiguous, unrelated = np.divmod((item + person) % 4, 2)
    words = pd.DataFrame(
        {
            "trial": item.astype(str),
            "word": place + 1,
            "text": ["w" * n for n in of_items.integers(3, 9, len(item))],
            "left": 100.0 + 150 * place,
            "top": 400.0,
            "right": 250.0 + 150 * place,
            "bottom": 500.0,
            "sentence": 1,
            "region": np.tile(REGIONS, n_items),
            "zipf": of_items.uniform(2, 6, len(item)).round(2),
        }
    )
    facts = pd.DataFrame(
        {
            "trial": words["trial"],
            "item": [f"i{each}" for each in item],
            "condition": np.array(list("abcd"))[2 * ambiguous + unrelated],
            "syntax": np.where(ambiguous, "garden", "clear"),
            "prime type": np.where(unrelated, "unrelated", "related"),
            "RT": rng.integers(500, 900, n_items)[item],
        }
    )
    on_target = EFFECTS["ambiguous"] * ambiguous + EFFECTS["unrelated"] * unrelated
    on_target += EFFECTS["both"] * (ambiguous - 0.5) * (unrelated - 0.5)
    log_ms = 5.4 + rng.normal(0, 0.12) + of_items.normal(0, 0.05, n_items)[item]
    log_ms += on_target * (words["region"] == "target") + EFFECTS["zipf"] * (words["zipf"] - 4)
    ms = np.exp(log_ms + rng.normal(0, 0.1, len(item))).round()
    ms = ms.mask((rng.random(len(item)) < 0.2) & (place > 0))
    end = (ms.fillna(0) + 30).cumsum()
    fixations = pd.DataFrame(
        {"trial": words["trial"], "start_ms": end - ms, "end_ms": end, "x": words["left"] + 75}
    ).assign(y=450.0)
    recording = Recording(
        "invented",
        fixations=fixations.dropna().reset_index(drop=True),
        words=words,
        trials=facts.drop_duplicates("trial").reset_index(drop=True),
        screen=SCREEN,
    )
    return recording, words.assign(**facts, ms=ms)


def factorial_study(study, n_people, n_items=16, change=lambda recording: recording):
    """Store the readings of P0, P1 and so on, and return all their words."""
    truth = []
    for person in range(n_people):
        recording, words = factorial_reading(person, n_items)
        add_session(study, f"P{person}", change(recording), "imported")
        truth.append(words.assign(participant=f"P{person}"))
    return pd.concat(truth, ignore_index=True)
