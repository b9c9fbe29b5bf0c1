"""A tiny study with a task of a lab's own."""

import math

import pandas as pd
import yaml

SCREEN = {"size_px": [800, 600], "size_cm": [32, 24], "distance_cm": 60}
FAST = {"tracker": "simulated", "headless": True, "speed": math.inf}
"""Arguments of `run_session` for a simulated reader who takes no time."""

_THINGS = ["kettle", "ladder", "pencil", "anchor", "basket", "candle"]


def task_rows(n_items=2, labels="RIRI", layout="list", practice=0):
    """Rows for the items i1, i2, ..., with a sentence for each label. "-" or "" is no label."""
    names = [f"warmup{at + 1}" for at in range(practice)] + [f"i{at + 1}" for at in range(n_items)]
    return [
        {
            "item": name,
            "prompt": f"What is on shelf {name}?",
            "text": f"Shelf {name} holds {_THINGS[at % 6]} number {at + 1} today.",
            "label": "" if label == "-" else label,
            "practice": "yes" * name.startswith("warmup"),
        }
        | (
            {"heading": f"All about {_THINGS[at % 6]}s", "source": f"shelves.example/{name}"}
            if layout == "results"
            else {}
        )
        for name in names
        for at, label in enumerate(labels)
    ]


def write_task(study, name="own", *, rows=None, n_items=2, labels="RIRI", practice=0, **settings):
    """Write stimuli/NAME.csv, add the task to config.yaml, and return the study's folder.

    `settings` are the task's, such as `layout` and `response`. A rating's scale is [I, R] unless
    given. `rows` are dicts by column, in place of `task_rows`.
    """
    (study / "stimuli").mkdir(parents=True, exist_ok=True)
    rows = rows or task_rows(n_items, labels, settings.get("layout", "list"), practice)
    pd.DataFrame(rows, dtype=object).to_csv(study / "stimuli" / f"{name}.csv", index=False)
    if settings.get("response") in ("rate", "rate_each"):
        settings.setdefault("scale", ["I", "R"])
    path = study / "config.yaml"
    config = yaml.safe_load(path.read_text("utf-8")) if path.exists() else {"screen": SCREEN}
    config.setdefault("tasks", {})[name] = {"sheet": f"stimuli/{name}.csv", **settings}
    path.write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return study
