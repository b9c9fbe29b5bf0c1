import pandas as pd
import pytest

from relgaze.data.store import Store
from relgaze.workflows.session import running as session
from tests.lab import make_study, raising

HEADLESS = "--headless --speed max"
SIMULATED = f"--tracker simulated {HEADLESS}"


def table(name):
    return pd.read_csv(name, dtype={"participant": str, "trial": str, "response": str})


def test_each_task_goes_through_the_store_and_the_analysis(relgaze, tmp_path):
    make_study(tmp_path, practice=1)
    for task, n_trials in {"question": 2, "titles": 2, "search": 3}.items():
        summary = relgaze(f"run --participant 007 --task {task} {SIMULATED} --json").json()
        assert summary["status"] == "complete"
        assert summary["trials"] == {"practice": 1, "complete": n_trials}
        assert summary["warnings"] == []
    assert relgaze("analyze --jobs 1 --json").json()["warnings"] == []
    trials, sentences = table("results/trials.csv"), table("results/sentences.csv")
    assert set(trials["participant"]) == {"007"}
    assert trials["status"].value_counts().to_dict() == {"complete": 7, "practice": 3}
    assert (trials["fixations_on_words"] > 0).all()
    complete = trials[trials["status"] == "complete"]
    assert sorted(complete["condition"].dropna()) == ["interest", "question", "word"]
    for trial in trials.itertuples():
        own = sentences[sentences["trial"] == trial.trial].sort_values("line")
        labels, chosen = "".join(own["label"]), [int(line) for line in trial.response.split()]
        if trial.item == "i" or trial.item.startswith("titles"):
            assert len(chosen) == (1 if trial.item == "i" else 2)
            assert labels == "".join("R" if line in chosen else "I" for line in own["line"])
        else:
            assert own.query("sentence == 1")["label"].item() == "C"
            assert trial.correct == (labels[chosen[0] - 1] == "C")


def test_a_replay_gives_identical_word_tables_and_predictions(relgaze, tmp_path):
    make_study(tmp_path, trials=6, labels="CRRRRIIIII", practice=1)
    relgaze(f"run --participant P1 {SIMULATED} --json").json()
    summary = relgaze(f"run --participant R --recording P1 {HEADLESS} --json").json()
    assert (summary["source"], summary["status"]) == ("replay", "complete")
    relgaze("analyze --jobs 1 --json").json()
    relgaze("train . --model lda --out model.json --json").json()
    relgaze("predict . --using model.json --out predictions.csv --json").json()
    for name in ("results/words.csv", "results/fixations.csv", "predictions.csv"):
        original, replayed = (
            rows.drop(columns="participant").reset_index(drop=True)
            for _, rows in table(name).groupby("participant")
        )
        assert set(original["trial"]) >= set("123456")
        pd.testing.assert_frame_equal(replayed, original, check_exact=True)
    assert original["p_R"].between(0.01, 0.99).any(), "certainties would hide a difference"


def test_an_unmeasured_screen_is_stated_and_stored_and_a_replay_is_a_new_session(relgaze, tmp_path):
    make_study(tmp_path, trials=1, screen={"size_px": [800, 600]})
    ran = relgaze(f"run --participant [b]P1 {SIMULATED}")
    assert "[b]P1, session 1 (question, simulated): complete." in ran.out
    assert "not measured, and is stored as 800x600 px, 53x39.8 cm, at 65 cm" in ran.out
    assert relgaze(f"run --participant [b]P1 --recording [b]P1 {HEADLESS}").status == 0
    store = Store(tmp_path)
    assert [each.source for each in store.sessions()] == ["simulated", "replay"]
    assert "assumed_screen" in store.sessions()[0].provenance
    assert {each.read(store.files).screen.distance_cm for each in store.sessions()} == {65}


def test_a_file_is_replayed_with_its_own_trials(relgaze, tmp_path):
    rows = [(time, 100 + time // 200 * 60, 300, name) for name in "ab" for time in range(0, 800, 4)]
    samples = pd.DataFrame(rows, columns=["time_ms", "x", "y", "trial"])
    samples.to_csv("gaze.csv", index=False)
    summary = relgaze(f"run --participant R --recording gaze.csv {HEADLESS} --json").json()
    assert (summary["task"], summary["trials"]) == ("reading", {"complete": 2})
    store = Store(tmp_path)
    stored = store.sessions()[0].read(store.files).samples
    assert stored[["time_ms", "left_x", "trial"]].to_numpy().tolist() == (
        samples[["time_ms", "x", "trial"]].to_numpy().tolist()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "No tracker is named"),
        ("--tracker tobi", "Did you mean 'tobii'"),
        ("--tracker tobii", "lacks size_cm, distance_cm"),
        ("--tracker eyelink --headless", "Leave out --headless"),
        ("--tracker mouse --headless", "Leave out --headless"),
        ("--tracker tobii --speed 2", "Leave out --speed"),
        ("--tracker simulated --speed fast", "not understood"),
        ("--tracker simulated --speed 0", "out of range"),
        ("--tracker simulated --speed nan", "out of range"),
        ("--tracker simulated --task title", "Did you mean 'titles'"),
        ("--tracker simulated --resume", "no session of the task question"),
        ("--tracker simulated --study nowhere", "no folder nowhere"),
        ("--tracker simulated --participant=", "cannot name a participant"),
        ("--tracker replay", "--recording"),
        ("--recording P9", "no file 'P9'"),
        ("--recording P1 --tracker tobii", "is for a replay"),
        ("--recording P1 --resume", "cannot be resumed"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_opened(
    relgaze, tmp_path, monkeypatch, options, message
):
    make_study(tmp_path, screen={"size_px": [800, 600]})
    for name in ("open_display", "make_tracker"):
        monkeypatch.setattr(session, name, raising(AssertionError(name)))
    ran = relgaze(f"run --participant P1 {options}")
    assert ran.status == 2
    assert message in ran.err
    assert not (tmp_path / "data").exists()
