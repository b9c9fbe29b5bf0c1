import errno

import pytest

from relgaze.data.store import Store
from relgaze.data.store.journal.frames import JournalFile
from relgaze.errors import InputError, InputWarning
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.base import TrackerError
from relgaze.experiment.trackers.simulated import Traits
from relgaze.stimuli.lists import plan_trials
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.session import running as session
from relgaze.workflows.session.trackers import make_tracker
from tests.lab import PAUSE, QUIT, SCREEN, Lab, make_study, raising

ACCEPT = ("F5: accept", PAUSE)
CONFIRM = ("Stop the session?", QUIT)
QUIT_IN_SECOND_TRIAL = (("reading",), ("reading", None, QUIT), CONFIRM)
RESUMED_ROWS = [("1", "complete", False), ("2", "interrupted", False), ("2-2", "complete", True)]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    return Lab(make_study(tmp_path), monkeypatch)


def assert_closed_and_resumable(lab):
    assert lab.desk.is_closed
    assert lab.tracker.calls[-1][0] == "close"
    assert lab.session().status == "interrupted"
    assert lab.run(resume=True).status == "complete"
    assert lab.rows("trial", "status", "seen_before") == RESUMED_ROWS


@pytest.mark.parametrize("rehearse", [False, True])
def test_a_simulated_reader_has_the_traits_given(rehearse):
    config, traits = Config(calibration={"rehearse": rehearse}), Traits(accuracy=0.5)
    tracker = make_tracker("simulated", Clock(), config.screen, config, "P1", traits)
    assert (tracker.reader.traits, tracker.guides_head) == (traits, rehearse)


def test_a_lost_tracker_keeps_the_finished_trials(lab):
    def unplug():
        lab.tracker.poll = lab.tracker.stop = raising(TrackerError("The cable is out."))

    with pytest.raises(TrackerError, match=r"cable is out.\nFinished trials stored: 1.*--resume"):
        lab.run(("reading",), ("reading", None, unplug))
    assert_closed_and_resumable(lab)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_or_a_bug_keeps_the_finished_trials(lab, error):
    with pytest.warns(InputWarning, match="stored: 1.*--resume"), pytest.raises(error):
        lab.run(("reading",), ("reading", None, raising(error())))
    assert_closed_and_resumable(lab)


def test_a_full_disk_keeps_the_finished_trials(lab):
    append = JournalFile.append
    full = raising(InputError("No space left on device."))
    with pytest.MonkeyPatch.context() as patch:

        def fill_disk():
            patch.setattr(JournalFile, "append", full)

        with pytest.raises(InputError, match=r"(?s)No space left.*stored: 1.*--resume"):
            lab.run(("response",), ("prompt", fill_disk, "return"))
    assert JournalFile.append is append
    assert lab.desk.is_closed
    assert lab.tracker.calls[-1][0] == "close"
    assert lab.rows("trial", "status") == [("1", "complete")]
    assert lab.run(resume=True).trials == {"complete": 2}


def test_a_trial_that_was_answered_is_complete_though_the_tracker_then_fails(lab):
    def unplug():
        lab.tracker.stop = raising(TrackerError("Lost."))

    with pytest.raises(TrackerError, match="stored: 1"):
        lab.run(("response", unplug, "1", "return"))
    assert lab.rows("status", "response") == [("complete", "1")]


def test_a_file_that_cannot_be_fetched_leaves_the_session_complete(lab):
    def jam():
        lab.tracker.close = raising(TrackerError("No file."))

    with pytest.raises(TrackerError, match=r"No file.$"):
        lab.run(("last trial", jam, "return"))
    assert lab.session().status == "complete"
    assert lab.desk.is_closed


def test_a_fault_in_closing_does_not_hide_the_first_one(lab):
    def fail_twice():
        lab.tracker.close = raising(TrackerError("No file."))
        raise OSError(errno.EIO, "The window is gone")

    with pytest.warns(InputWarning) as caught, pytest.raises(OSError, match="window is gone"):
        lab.run(("prompt", fail_twice))
    assert "No file." in [str(each.message) for each in caught]


def test_resuming_recalibrates_and_keeps_the_plan_though_sheet_and_settings_changed(lab):
    make_study(lab.study, trials=3)
    plan = plan_trials(lab.study, "question", load_config(lab.study).tasks, "P1")
    lab.run(*QUIT_IN_SECOND_TRIAL)
    make_study(lab.study, screen={**SCREEN, "distance_cm": 90}, page={"margin": 0.1})
    (lab.study / "stimuli" / "question.csv").unlink()
    with pytest.warns(
        InputWarning, match="keeps the screen geometry|will look different"
    ) as caught:
        lab.run(("goes on from where",), resume=True)
    assert len(caught) == 2
    assert lab.rows("trial", "status", "seen_before") == [*RESUMED_ROWS, ("3", "complete", False)]
    assert lab.rows("item", "calibration") == [
        (plan[at].item, number) for at, number in [(0, 1), (1, 1), (1, 2), (2, 2)]
    ]
    stored = lab.stored()
    last = stored.words.query("trial == '3'").groupby("line")["sentence"].first()
    assert list(last) == [line.sentence for line in plan[2].lines]
    assert stored.samples["time_ms"].is_monotonic_increasing
    assert stored.screen.distance_cm == 60


def test_a_trial_whose_text_never_appeared_is_not_seen_before(lab):
    lab.run(("drift check", QUIT), CONFIRM)
    lab.run(resume=True)
    assert lab.rows("trial", "seen_before") == [("1", False), ("1-2", False), ("2", False)]


def test_nothing_is_overwritten_and_each_refusal_has_its_remedy(lab):
    def refused(match, **options):
        lab.desk = None
        with pytest.raises(InputError, match=match):
            lab.run(**options)
        assert lab.desk is None

    refused("P1 has no session of the task question", resume=True)
    lab.run(*QUIT_IN_SECOND_TRIAL)
    refused("was interrupted.*--resume.*another --participant")
    refused("P1, session 1", participant=" p1 ")
    refused("no session of the task titles", task="titles", resume=True)
    refused("no session .* with the tracker tobii", tracker="tobii", resume=True)
    refused("Resume it with --tracker simulated", tracker="mouse", resume=True)
    lab.run(resume=True)
    refused("is complete, and is never overwritten")
    refused("nothing to resume", resume=True)
    assert len(Store(lab.study).sessions(superseded=True)) == 1


def test_a_pilot_does_not_block_a_real_session(lab):
    make_study(lab.study, trials=1)
    lab.run()
    assert lab.run(ACCEPT, tracker="tobii").session == 2
    with pytest.raises(InputError, match=r"session 2 \(question, tobii\) is complete"):
        lab.run(tracker="eyelink")


def test_a_session_under_way_is_not_begun_or_resumed_by_another(lab):
    def intrude():
        desk, tracker = lab.desk, lab.tracker
        for resume in (False, True):
            with pytest.raises(InputError, match="being recorded"):
                session.run_session(lab.study, "P1", tracker="simulated", resume=resume)
        lab.desk, lab.tracker = desk, tracker

    assert lab.run(("prompt", intrude, "return")).trials == {"complete": 2}


def test_a_start_that_failed_before_any_trial_does_not_use_up_the_name(lab):
    with pytest.raises(TrackerError):
        lab.run(("Read.", raising(TrackerError("Switch it on."))))
    assert lab.run().session == 1
    statuses = [each.status for each in Store(lab.study).sessions(superseded=True)]
    assert statuses == ["superseded", "complete"]


@pytest.mark.parametrize(
    "sections", [{"texts": {"end": "謝謝"}}, {"page": {"font_size_px": 60}}], ids=["glyph", "size"]
)
def test_a_screen_that_cannot_be_drawn_is_refused_before_the_session(lab, sections):
    make_study(lab.study, **sections)
    with pytest.raises(InputError, match=r"The font has no|do not fit|too long"):
        lab.run()
    assert lab.desk.is_closed
    assert lab.tracker is None
    assert not (lab.study / "data").exists()


def test_a_replay_keeps_the_statuses_of_interrupted_and_skipped_trials(lab):
    make_study(lab.study, trials=3)
    lab.run(("reading", *[None] * 9, PAUSE), ("Paused", PAUSE), ("response",), ("reading", "f7"))
    lab.run(participant="R", tracker=None, recording="P1")
    columns = ("trial", "item", "status", "start_ms", "end_ms", "response", "response_ms")
    columns += ("correct", "seen_before", "position", "screen")
    assert lab.rows(*columns) == lab.rows(*columns, at=0)
    assert lab.rows("status") == [("interrupted",), ("complete",), ("skipped",), ("complete",)]
