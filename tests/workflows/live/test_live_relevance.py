import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.models.evaluation.predictions import predict_blind
from relgaze.models.partial.visits import recorded_trials
from relgaze.workflows.analyzing import analyze_recording
from relgaze.workflows.config import Config
from relgaze.workflows.live import LiveRelevance, estimate_course
from relgaze.workflows.session import run_session
from relgaze.workflows.sources import load_source
from tests.invented_gaze import SCREEN, steady_gaze
from tests.lab import make_study
from tests.live_models import builtin, faulty, remembering

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")

# Two sentences, with the second on top.
WORDS = pd.DataFrame(
    {"word": [1, 2, 3, 4], "text": "word", "left": [400, 480] * 2, "right": [480, 560] * 2}
    | {"top": [280, 280, 340, 340], "bottom": [320, 320, 380, 380], "sentence": [2, 2, 1, 1]}
)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Three trials as a lab's script has them, and the batch of a study that holds the same."""
    study = make_study(tmp_path_factory.mktemp("simulated"), trials=3, labels="CRRIII")
    run_session(study, "P1", tracker="simulated", headless=True, speed=math.inf)
    stored = Store(study).sessions()[0].read(Store(study).files)
    samples = stored.samples.dropna(subset="trial").drop(columns="device_time_ms")
    recording = Recording("own", samples.reset_index(drop=True), words=stored.words)
    recording = replace(recording, screen=stored.screen)
    store = Store(tmp_path_factory.mktemp("imported"), create=True)
    with store.writing() as writer:
        number = writer.begin("P1", source="imported", task="reading")
        writer.append(number, store.files.write(recording))
        writer.set_status(number, "complete")
    return recording, load_source(store.study, to_learn=False, n_jobs=1).batch


def of(table, trial):
    return table[table["trial"] == trial]


def follow(live, recording, trial, size=12):
    samples = of(recording.samples, trial).drop(columns="trial").to_records(index=False)
    live.begin_trial(of(recording.words, trial))
    updates = [live.push(samples[at : at + size]) for at in range(0, len(samples), size)]
    return [*filter(None, updates), live.end_trial()]


def chances(update, name="I"):
    return [each.probabilities[name] for each in sorted(update.sentences)]


def test_finals_equal_the_batch_and_reach_the_callback(own):
    (recording, batch), got, model = own, [], remembering()
    with LiveRelevance(model, screen=recording.screen, on_update=got.append) as live:
        finals = [follow(live, recording, trial)[-1] for trial in "123"]
    expected = predict_blind(model.model, batch)[:, 0]
    np.testing.assert_allclose(np.concatenate([*map(chances, finals)]), expected)
    assert [update for update in got if update.final] == finals

    later = LiveRelevance(model, screen=recording.screen)
    earlier = {
        name: getattr(recording, name).query("trial != '3'") for name in ("samples", "words")
    }
    later.add_earlier(replace(recording, **earlier))
    np.testing.assert_allclose(chances(follow(later, recording, "3")[-1]), chances(finals[-1]))


def test_an_update_depends_on_the_gaze_so_far_and_not_on_its_chunks(own):
    recording, _ = own
    live = LiveRelevance(builtin(), screen=recording.screen)
    one_by_one = {each.time_ms: each for each in follow(live, recording, "1", size=1)[:-1]}
    samples = of(recording.samples, "1")
    elapsed_ms = (samples["time_ms"] - samples["time_ms"].iloc[0]).round(3)
    time_ms = sorted(one_by_one)[15]
    live.begin_trial(of(recording.words, "1"))
    at_once = live.push(samples[elapsed_ms <= time_ms])
    np.testing.assert_allclose(chances(at_once), chances(one_by_one[time_ms]))
    assert chances(at_once) != chances(one_by_one[max(one_by_one)])


def test_the_course_ends_on_the_batchs_visits_and_the_live_estimate_near_it(own):
    recording, batch = own
    fixations, model = analyze_recording(recording)["fixations"], builtin()
    for name, trial in zip("123", recorded_trials(batch), strict=True):
        course = estimate_course(of(fixations, name), of(recording.words, name), model)
        assert len(course) == len(of(fixations, name))
        read = [each for each in course[-1].sentences if each.visits]
        assert [each.sentence for each in read] == [*batch.index["sentence"][trial.sequences]]
        expected = model.partial.predict_proba(trial.visits, trial.sentence_lengths)
        np.testing.assert_allclose([each.probabilities["C"] for each in read], expected[:, 0])
        live = follow(LiveRelevance(model, screen=recording.screen), recording, name)[-2]
        pairs = zip(live.sentences, course[-1].sentences, strict=True)
        assert sum(abs(ours.visits - theirs.visits) for ours, theirs in pairs) <= 2


def test_the_present_fixation_counts_at_once_and_the_onset_is_respected():
    live = LiveRelevance(builtin(), screen=SCREEN)
    live.begin_trial(WORDS, onset_ms=800)
    gaze = steady_gaze(duration_ms=904)
    update = live.push(gaze.assign(y=gaze["y"] + 60 * (gaze["time_ms"] < 800)))
    assert [each[:3] for each in update.sentences] == [(2, 1, 1), (1, 2, 0)]
    assert update.time_ms == 102


@pytest.mark.parametrize("gaze", [{}, {"time_ms": np.arange(300), "x": [None] * 300}])
def test_a_trial_without_gaze_has_an_empty_final(gaze):
    live = LiveRelevance(builtin(), screen=SCREEN)
    live.begin_trial(WORDS)
    live.push(gaze and gaze | {"y": gaze["x"]})
    final = live.end_trial()
    assert (final.final, final.sentences, final.error) == (True, (), None)


def test_a_fault_in_the_model_does_not_reach_the_script():
    live = LiveRelevance(faulty("raises"), screen=SCREEN)
    live.begin_trial(WORDS)
    with pytest.warns(InputWarning, match="no luck"):
        assert live.push(steady_gaze()) is None
    assert "no luck" in live.end_trial().error


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"time_ms": [9], "x": [1]}, "lack a time or a position"),
        (np.zeros((2, 3)), "lack a time or a position"),
        ({"time_ms": [9], "left_x": [1], "left_y": [1]}, "Keep the columns"),
        ({"time_ms": [9], "x": ["."], "y": [1]}, "not columns of numbers"),
        ({"time_ms": [9, 10], "x": [1], "y": [1]}, "all of one length"),
        ({"time_ms": [4], "x": [1], "y": [1]}, "in order"),
        ({"time_ms": [np.nan], "x": [1], "y": [1]}, "has no time"),
    ],
)
def test_bad_samples_are_refused(second, message):
    live = LiveRelevance(builtin(), screen=SCREEN)
    live.begin_trial(WORDS)
    live.push({"time_ms": 5, "x": 1, "y": 1})
    with pytest.raises(InputError, match=message):
        live.push(second)


def test_other_mistakes_are_refused():
    with pytest.raises(InputError, match="another detector"):
        LiveRelevance(builtin(), config=Config(fixations={"detector": "tracker"}))
    live = LiveRelevance(builtin(), screen=Screen())
    with pytest.raises(InputError, match="several trials"):
        live.begin_trial(WORDS.assign(trial=list("aabb")))
    with pytest.raises(InputError, match="no word boxes"):
        live.begin_trial(WORDS[:0])
    with pytest.raises(RuntimeError, match="begin_trial"):
        live.push(steady_gaze())
