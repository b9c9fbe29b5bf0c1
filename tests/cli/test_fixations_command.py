import pandas as pd
import pytest

from tests.invented_gaze import invented_reading

GEOMETRY = "--screen-px 1920x1080 --screen-cm 53x30 --distance-cm 65"


@pytest.fixture(autouse=True)
def samples(tmp_path):
    samples, _ = invented_reading(250)
    samples.to_csv(tmp_path / "gaze.csv", index=False)
    return samples


def test_it_writes_fixations_saccades_and_quality(relgaze):
    ran = relgaze(f"fixations gaze.csv {GEOMETRY} --out f.csv --saccades s.csv --quality q.csv")
    assert (ran.status, ran.err) == (0, "")
    assert "Fixations (adaptive): 20." in ran.out
    assert list(pd.read_csv("f.csv")) == ["trial", "start_ms", "end_ms", "x", "y", "duration_ms"]
    assert [len(pd.read_csv(name)) for name in ("f.csv", "s.csv", "q.csv")] == [20, 19, 1]


def test_all_adds_the_rejected_ones(relgaze, tmp_path):
    (tmp_path / "config.yaml").write_text("fixations: {min_duration_ms: 240}", encoding="utf-8")
    result = relgaze(f"fixations gaze.csv {GEOMETRY} --detector I-VT --out f.csv --json").json()
    relgaze(f"fixations gaze.csv {GEOMETRY} --detector ivt --out all.csv --all")
    everything = pd.read_csv("all.csv")
    assert 0 < result["fixations"] == len(pd.read_csv("f.csv")) == everything["accepted"].sum()
    assert result["rejected"] == {"too short": len(everything) - result["fixations"]}


def test_options_win_over_the_configured_screen(relgaze, tmp_path):
    assert len(relgaze("fixations gaze.csv --out f.csv --json").json()["warnings"]) == 1
    screen = "screen: {size_px: [1920, 1080], size_cm: [53, 30], distance_cm: 65}"
    (tmp_path / "config.yaml").write_text(screen, encoding="utf-8")
    near, far = (
        relgaze(f"fixations gaze.csv --out f.csv --json {more}").json()
        for more in ("", "--distance-cm 6500")
    )
    assert (near["fixations"], near["warnings"], far["fixations"]) == (20, [], 1)


def test_participants_with_the_same_trials_are_kept_apart(relgaze, samples):
    pd.concat([samples.assign(participant=name) for name in "AB"]).to_csv("two.csv", index=False)
    relgaze(f"fixations two.csv {GEOMETRY} --out f.csv")
    written = pd.read_csv("f.csv")
    assert written.groupby("trial")["participant"].agg("".join).tolist() == ["A" * 20, "B" * 20]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--detector adaptiv", "Did you mean 'adaptive'"),
        ("--detector tracker", "gaze.csv: The recording holds none"),
        ("--screen-px 1920", "like --screen-px 1920x1080"),
        ("--screen-px 19.5x10", "whole pixels"),
        ("--screen-cm 0x30", "above zero"),
        ("--distance-cm nan", "above zero"),
        ("--saccades f.csv", "same file"),
        ("--quality gaze.csv", "overwrite the recording"),
    ],
)
def test_mistakes_are_explained(relgaze, tmp_path, options, message):
    ran = relgaze(f"fixations gaze.csv --out f.csv {options}")
    assert ran.status == 2
    assert message in ran.err
    assert not (tmp_path / "f.csv").exists()
