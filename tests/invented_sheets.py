"""Small stimulus sheets, as rows that a test can spoil."""

import csv

HEADER = ["item", "prompt", "text", "label", "practice"]


def item_rows(n_items=4, labels="CRRII", prefix="q", practice=""):
    """Sentences of one length, all different."""
    return [
        [
            f"{prefix}{i}",
            f"What is {prefix}{i}?",
            f"Fact {j:02} of {prefix}{i:02}.",
            label,
            practice,
        ]
        for i in range(1, n_items + 1)
        for j, label in enumerate(labels)
    ]


def write_sheet(study, rows, task="question", header=HEADER, encoding="utf-8", **dialect):
    path = study / "stimuli" / f"{task}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path
