import numpy as np
import pytest

from relgaze.analysis.fixations import FixationSettings, find_fixations
from relgaze.analysis.fixations.provisional import ProvisionalDetector
from relgaze.analysis.gaze import gaze_columns, take
from relgaze.data.recording import Recording
from tests.invented_gaze import SCREEN, invented_reading


@pytest.mark.parametrize("rate_hz", [60, 1000])
def test_a_fixation_is_known_while_it_lasts_and_settles_as_in_the_batch(rate_hz):
    samples, truth = invented_reading(rate_hz)
    columns, size = gaze_columns(samples), rate_hz // 20
    detector, settled = ProvisionalDetector(SCREEN, FixationSettings()), np.empty((0, 4))
    for start in range(0, len(samples), size):
        new, guessed = detector.push(chunk := take(columns, slice(start, start + size)))
        settled = np.concatenate([settled, new])
        x = np.concatenate([settled, guessed])[:, 2]
        begun_ms = chunk["time_ms"][-1] - truth["start_ms"]
        assert (begun_ms > 100).sum() <= len(x) <= (begun_ms > 0).sum()
        np.testing.assert_allclose(x, truth["x"][: len(x)], atol=5)
    batch = find_fixations(Recording("invented", samples), SCREEN)[["start_ms", "end_ms", "x", "y"]]
    assert len(settled) > 15
    np.testing.assert_allclose(settled, batch[: len(settled)], atol=1e-4)
