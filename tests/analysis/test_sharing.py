import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from relgaze.analysis.sharing import shared_gaze
from relgaze.analysis.sharing.trace import Trace
from tests.invented_noisy import LINE_PX, gaze_on, paragraph

WORDS = paragraph([17, 14, 20, 19]).assign(trial="1")
ALL = np.arange(len(WORDS))
NO_FIXATIONS = pd.DataFrame()


def shared(read=ALL, words=WORDS, change=lambda samples: samples, **errors):
    samples = gaze_on(WORDS, read, np.random.default_rng(0), **errors).assign(trial="1")
    return shared_gaze(change(samples), NO_FIXATIONS, words)


def fixations_on(read):
    boxes = WORDS.iloc[read].reset_index(drop=True)
    times = {"start_ms": 240.0 * boxes.index, "end_ms": 240.0 * boxes.index + 220}
    return boxes[["trial", "word"]].assign(x=boxes["left"] + 50, y=boxes["top"] + 35, **times)


@pytest.mark.parametrize("offset_px", [-140, 0, 100])
@pytest.mark.parametrize(("n_read", "lines"), [(70, 0.5), (30, 1)], ids=["all", "half"])
def test_a_planted_offset_is_found(offset_px, n_read, lines):
    """Gaze a line too low on half the text is also that of a reader who skipped the first line.

    Its own mean would be two lines out.
    """
    found = shared(ALL[:n_read], offset_px=offset_px)["offset_y_px"][0]
    assert found == pytest.approx(offset_px, abs=lines * LINE_PX)


def test_the_time_goes_to_the_sentence_that_was_read_again():
    third = np.flatnonzero(WORDS["sentence"] == 3)
    read = np.concatenate([ALL, third, third])
    table = shared(read, offset_px=120)
    true_ms = 240 * np.bincount(WORDS["sentence"].iloc[read])[1:]
    assert table["shared_ms"].sum() == pytest.approx(true_ms.sum(), rel=0.03)
    assert table["shared_ms"].idxmax() == table["shared_ending_ms"].idxmax() == 2


def test_text_that_runs_leftward_or_scrolls_is_shared_alike():
    expected = shared(offset_px=60)["shared_ms"]
    mirrored = WORDS.assign(left=1200 - WORDS["right"], right=1200 - WORDS["left"])
    found = shared(words=mirrored, change=lambda s: s.assign(x=1200 - s["x"]), offset_px=60)
    np.testing.assert_allclose(found["shared_ms"], expected)
    found = shared(change=lambda s: s.assign(y=s["y"] - 500, scroll_y=500.0), offset_px=60)
    np.testing.assert_allclose(found["shared_ms"], expected)


def test_precise_gaze_is_left_to_its_fixations():
    samples = gaze_on(WORDS, ALL, np.random.default_rng(0), noise_px=4).assign(trial="1")
    table = shared_gaze(samples, fixations_on(ALL), WORDS)
    assert not table["noisy"].any()
    assert table["shared_ms"].isna().all()
    assert table[["position", "size", "line_count"]].to_numpy().T.tolist() == [
        [1, 2, 3, 4],
        [17, 14, 20, 19],
        [2, 3, 3, 2],
    ]


def test_fixations_that_got_no_word_are_shared_if_they_are_near_the_text():
    lost = fixations_on(ALL).assign(word=None)
    assert shared_gaze(pd.DataFrame(), lost, WORDS)["noisy"].all()
    assert not shared_gaze(pd.DataFrame(), lost.assign(y=5000), WORDS)["noisy"].any()


@pytest.mark.parametrize("n_valid", [0, 1, 3])
def test_a_trial_with_next_to_no_gaze_is_not_shared(n_valid):
    table = shared(change=lambda s: s.assign(x=s["x"].where(s.index < n_valid)))
    assert not table["noisy"].any()


def test_boxes_without_words_are_as_large_as_their_area():
    boxes = pd.DataFrame({"word": [1, 2, 3], "top": [0, 50, 150], "bottom": [50, 100, 200]})
    boxes = boxes.assign(trial="1", text="", left=0, right=[1000, 500, 1000], sentence=[1, 1, 2])
    sizes = shared_gaze(pd.DataFrame(), NO_FIXATIONS, boxes)["size"]
    assert sizes[0] == pytest.approx(1.5 * sizes[1])


def test_the_estimated_error_follows_real_webcams_own_validations(shared_data):
    samples = pd.read_csv(shared_data / "webqamgaze" / "samples.csv.gz")
    trials = pd.read_csv(shared_data / "webqamgaze" / "trials.csv", index_col="trial")
    found = {
        name: Trace.of_samples(*own[["time_ms", "x", "y"]].to_numpy(float).T).error_px()[1]
        for name, own in samples.groupby("trial")
    }
    both = trials.assign(found=pd.Series(found))[["found", "validation_error_px"]].dropna()
    assert spearmanr(both).statistic > 0.6
    assert both["found"].median() == pytest.approx(both["validation_error_px"].median(), rel=0.1)
