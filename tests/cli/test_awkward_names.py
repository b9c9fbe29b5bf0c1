"""Names that a table library would take for a number, a gap or a formula stay as they are."""

from pathlib import Path

import pandas as pd

NAMES = ["007", "7", "NA", "null", "None", "nan", "TRUE", "1e3", "=1+1"]


def written(path):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return table.replace("'=1+1", "=1+1")


def test_names_last_from_import_to_predictions(relgaze):
    trials = pd.DataFrame({"trial": NAMES, "participant": NAMES, "item": NAMES})
    answers = ["FALSCH" if name == "7" else "WAHR" for name in NAMES]
    trials.assign(correct=answers).to_csv("trials.csv", index=False, sep=";")
    words = pd.DataFrame({"word": range(1, 10), "text": NAMES, "label": list("IIIRRRCCC")})
    words = trials[["trial"]].merge(words, how="cross")
    line, place = divmod(words["word"] - 1, 3)
    left, top = 100 * place + 100, 100 * line + 100
    words.assign(left=left, top=top, right=left + 100, bottom=top + 60, sentence=line + 1).to_csv(
        "words.csv", index=False
    )
    start = 400 * words["word"]
    words[["trial"]].assign(
        start_ms=start, end_ms=start + 150 + words.index * 37 % 200, x=left + 40, y=top + 30
    ).to_csv("fixations.csv", index=False)
    Path("config.yaml").write_text(
        "exclusions:\n  trials: {require_correct: yes}\n  by_hand:\n    007: NA\n    null: None\n"
    )

    relgaze("import fixations.csv --words words.csv --trials trials.csv --json").json()
    relgaze("analyze --jobs 1 --json").json()
    results = written("results/words.csv")
    for column in ("participant", "item", "trial", "text"):
        assert set(results[column]) == set(NAMES)
    assert set(written("results/exclusions.csv")["participant"]) == {"007", "null", "7"}

    relgaze("train . --model majority --jobs 1 --out model.json --json").json()
    relgaze("predict . --using model.json --jobs 1 --out predictions.csv --json").json()
    predictions = written("predictions.csv")
    assert set(predictions["participant"]) >= set(NAMES) - {"007", "null", "7"}
    assert predictions["participant"].equals(predictions["item"])
