import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.simulated_reader import describe
from relgaze.analysis.fixations import find_fixations
from relgaze.analysis.quality import measure_quality
from relgaze.data.pascal import read_pascal
from relgaze.data.recording import Recording
from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.base import View
from relgaze.experiment.trackers.simulated import (
    Reader,
    SimulatedTracker,
    Traits,
    topic_interest,
    word_interest,
)
from relgaze.stimuli.trial import Line, Page
from relgaze.workflows.analyzing.stages import analyze_recording
from tests.experiment.trackers.driving import SCREEN, invented_trial, play, until_return

PX_PER_DEGREE = SCREEN.scale()[0]
TRIALS = [invented_trial(number) for number in range(20)]


def tracker_of(participant="P01", **options):
    return SimulatedTracker(Clock(math.inf), SCREEN, participant, **options)


def record(trackers, trials):
    """One recording of every tracker's trials, and its true fixations."""
    samples, words = [], []
    for tracker in trackers:
        who = tracker.reader.participant
        for trial, page in trials:
            name = f"{who} {trial.item}"
            gaze, _, end_ms, _ = play(tracker, name, trial, page, frame_ms=1000)
            samples.append(pd.DataFrame(gaze[gaze["time_ms"] < end_ms]).assign(trial=name))
            words.append(page.words.assign(trial=name, participant=who))
    recording = Recording(
        "simulated",
        pd.concat(samples, ignore_index=True).astype({"trial": "category"}),
        words=pd.concat(words, ignore_index=True),
        screen=SCREEN,
    )
    return recording, pd.concat([each.true_fixations() for each in trackers], ignore_index=True)


@pytest.fixture(scope="module")
def study():
    recording, truth = record([tracker_of(f"P{number}") for number in range(8)], TRIALS)
    return SimpleNamespace(truth=truth, boxes=recording.words, **analyze_recording(recording))


def test_its_figures_resemble_the_pascal_table_s(study, pascal_csv):
    assert describe(study.visits) == pytest.approx(describe(read_pascal(pascal_csv)), rel=0.35)


def test_it_mostly_ends_on_the_answer_and_shows_relevance_weakly(study):
    visits = study.visits
    assert 0.85 < (visits.groupby("trial")["label"].last() == "C").mean() < 0.99
    counts = visits[visits["label"] != "C"].groupby(["label", "trial", "sentence"]).size()
    assert 0.56 < roc_auc_score(counts.index.get_level_values("label") == "R", counts) < 0.72


def test_the_analysis_finds_the_true_words_and_lines(study):
    truth = study.truth.dropna().assign(middle=lambda t: (t["start_ms"] + t["end_ms"]) / 2)
    pairs = truth.merge(study.fixations, on="trial", suffixes=("", "_found"))
    pairs = pairs[pairs["middle"].between(pairs["start_ms_found"], pairs["end_ms_found"])]
    assert len(pairs) > 0.97 * len(truth)
    assert (pairs["line"] == pairs["line_found"]).fillna(False).mean() > 0.97
    assert (pairs["word"] == pairs["word_found"]).fillna(False).mean() > 0.85


def test_true_fixations_lie_in_their_words_boxes(study):
    on = study.truth.dropna().merge(study.boxes, on=["trial", "word", "line"])
    assert len(on) == len(study.truth.dropna())
    assert (
        on["x"].between(on["left"], on["right"]) & on["y"].between(on["top"], on["bottom"])
    ).all()


def test_the_states_scan_read_and_decide(study):
    truth = study.truth.dropna()
    steps = truth.groupby("trial")[["x", "y", "word", "line"]].diff().astype(float)
    lengths = np.hypot(steps["x"], steps["y"]).groupby(truth["state"]).median()
    durations = (truth["end_ms"] - truth["start_ms"]).groupby(truth["state"]).mean()
    assert lengths["scanning"] > 2 * max(lengths["reading"], lengths["deciding"])
    assert durations["scanning"] < durations["reading"] < durations["deciding"]

    in_line = steps[(steps["line"] == 0) & (steps["word"] != 0)]["word"]
    forward = (in_line > 0).groupby(truth["state"]).mean()
    assert 0.8 < forward["reading"] < 0.97
    assert 0.4 < forward["deciding"] < 0.8
    assert in_line[truth["state"] == "reading"].median() == 1

    assert truth.duplicated(["trial", "line"])[truth["state"] == "deciding"].all()
    assert (truth.groupby("trial")["state"].last() == "deciding").all()


@pytest.mark.parametrize(("rate_hz", "noise_deg"), [(60, 0.05), (2000, 0.012)])
def test_the_rate_noise_and_blinks_are_as_asked(rate_hz, noise_deg):
    tracker = tracker_of(rate_hz=rate_hz, traits=Traits(blinks_per_minute=30))
    recording, truth = record([tracker], TRIALS[:6])
    quality = measure_quality(recording, SCREEN)
    assert set(quality["eye"]) == {"left", "right"}
    assert quality["sampling_rate_hz"].to_numpy() == pytest.approx(rate_hz)
    assert 15 < quality["blinks"].sum() / quality["duration_ms"].sum() * 60_000 < 45
    # The eyes move as one, so this is four draws of noise: two eyes in two samples.
    jitter = (recording.samples["left_x"] - recording.samples["right_x"]).diff().std()
    assert jitter / 2 / PX_PER_DEGREE == pytest.approx(noise_deg, rel=0.1)
    assert recording.samples.filter(like="pupil").mean().between(3, 4).all()
    assert len(find_fixations(recording, SCREEN)) == pytest.approx(len(truth), rel=0.15)


@pytest.mark.parametrize("rate_hz", [0, 2001, math.nan])
def test_an_impossible_rate_is_refused(rate_hz):
    with pytest.raises(InputError, match="from 30 to 2000"):
        tracker_of(rate_hz=rate_hz)


def test_a_name_and_seed_give_the_same_reader_everywhere():
    # Pinned: these must not depend on the process, the platform or the version.
    assert Traits.of("P01").fixation_ms == pytest.approx(129.87806)
    assert word_interest("P01")("Copper boats") == pytest.approx(-0.6290034)
    first, again = (play(tracker_of(), "1", *TRIALS[0])[0].tobytes() for _ in range(2))
    assert first == again
    assert len({Traits.of("P01"), Traits.of("P02"), Traits.of("P01", seed=1)}) == 3


def test_a_reading_depends_on_no_other_trial_but_differs_when_repeated():
    (trial, page), (other, other_page) = TRIALS[:2]
    fresh, tired = Reader("P01"), Reader("P01")
    tired.read(other, other_page.words)
    reading = fresh.read(trial, page.words)
    assert tired.read(trial, page.words) == reading != fresh.read(trial, page.words)


def error_deg(tracker, target=(300.0, 200.0)):
    tracker.start(None)
    tracker.show(View("target", target=target), tracker.clock.now())
    tracker.clock.sleep(900)
    tracker.stop({})
    resting = pd.DataFrame(tracker.poll()[-50:]).mean()
    return math.dist(resting[["left_x", "left_y"]], target) / PX_PER_DEGREE


def test_gaze_drifts_off_a_target_until_it_is_calibrated():
    tracker = tracker_of(traits=Traits(offset_deg=0, drift_deg_per_minute=0.1))
    assert error_deg(tracker) < 0.1
    tracker.clock.sleep(20 * 60_000)
    assert error_deg(tracker) == pytest.approx(2, abs=0.1)
    assert tracker.calibrate(SimpleNamespace(points=[(1, 2)], settle_on=lambda point: None))
    assert error_deg(tracker) < 0.1


def test_a_screen_that_is_taken_away_ends_its_fixations_and_keys():
    tracker, (trial, page) = tracker_of(), TRIALS[0]
    tracker.start("1")
    tracker.show(View("reading", page, trial), 0)
    tracker.clock.sleep(500)
    tracker.show(View("target", target=(1200, 900)), 500)
    tracker.clock.sleep(60_000)
    samples = tracker.poll()
    assert np.diff(samples["time_ms"]) == pytest.approx(1000 / 120)
    assert (samples["left_x"][samples["time_ms"] > 1000] > 1150).all()
    assert tracker.true_fixations()["end_ms"].max() <= 500
    assert tracker.keys() == []


@pytest.mark.parametrize("kind", ["message", "prompt"])
def test_it_leaves_a_message_with_return(kind):
    tracker = tracker_of()
    tracker.show(View(kind), 0)
    assert [key.name for key in until_return(tracker, 100)[1]] == ["return"]


def test_it_types_the_answer_on_line_ten_as_two_digits():
    trial, page = TRIALS[0]
    lines = tuple(Line(at, "text", "C" if at == 10 else "I") for at in range(1, 11))
    *_, chosen = play(tracker_of(traits=Traits(accuracy=1)), "1", replace(trial, lines=lines), page)
    assert chosen == [10]


def test_its_answers_are_as_often_right_as_its_accuracy_says():
    reader, (trial, _) = Reader("P01", traits=Traits(accuracy=0.8)), TRIALS[0]
    choices = [reader.read(trial, pd.DataFrame()).choices[0] for _ in range(300)]
    assert np.mean([trial.lines[at - 1].label == "C" for at in choices]) == pytest.approx(
        0.8, abs=0.07
    )


def test_choices_follow_a_caller_s_interest():
    trial, page = invented_trial(1, "------", n_choices=2, labelled_by_choice=True)
    liked = {trial.lines[1].text: 9.0, trial.lines[4].text: 5.0}
    *_, chosen = play(tracker_of(interest=lambda text: liked.get(text, 0.0)), "1", trial, page)
    assert chosen == [2, 5]


def test_hidden_interests_are_the_reader_s_own_and_carry_over_to_like_titles():
    pairs = [(f"topic{number} explained", f"topic{number} revisited") for number in range(300)]
    own, other = word_interest("P01"), word_interest("P02")
    likes = np.corrcoef([(own(a), own(b), other(a)) for a, b in pairs], rowvar=False)
    assert likes[0, 1] > 0.9
    assert abs(likes[0, 2]) < 0.2


def test_titles_of_a_topic_appeal_alike_though_they_share_no_word():
    pairs = [(f"first{number}", f"second{number}") for number in range(2000)]
    topics = {title: pair[0] for pair in pairs for title in pair}
    interest = topic_interest("P01", topics)
    likes = np.cov([(interest(a), interest(b)) for a, b in pairs], rowvar=False)
    np.testing.assert_allclose(likes, [[1, 0.5], [0.5, 1]], atol=0.1)


def test_the_search_conditions_are_read_differently():
    reader = Reader("P01")

    def states(**fields):
        readings = [reader.read(replace(trial, **fields), page.words) for trial, page in TRIALS]
        return pd.Series([look.state for each in readings for look in each.looks]).value_counts()

    word, question = states(condition="word"), states(condition="question")
    interest = states(condition="interest", labelled_by_choice=True)
    assert word["scanning"] > 2 * question["scanning"]
    assert word["reading"] < question["reading"] < interest["reading"]


@pytest.mark.parametrize("labels", ["C", "-", "CC", "CRRRIIIIIIII"])
@pytest.mark.parametrize("n_words", [0, 1, 100])
def test_odd_screens_are_read_and_answered(labels, n_words):
    trial, page = invented_trial(4, labels)
    *_, (chosen,) = play(tracker_of(), "1", trial, Page(page.image, page.words[:n_words]))
    assert 1 <= chosen <= len(labels)
