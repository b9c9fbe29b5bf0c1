import json
import os
import sys
import threading

import pytest

from relgaze.errors import InputWarning
from relgaze.workflows.live import InOwnProcess, JsonLines, Update, delivery
from relgaze.workflows.live.delivery import Delivery

UPDATES = [Update(trial=name, time_ms=n, final=n == 9) for name in "abc" for n in range(10)]


def after_a_hold_up():
    """What a consumer gets that is busy with the first update until all have come."""
    got, is_busy, is_free = [], threading.Event(), threading.Event()
    sending = Delivery(lambda update: (is_busy.set(), is_free.wait(), got.append(update)))
    for update in UPDATES:
        sending.put(update)
        is_busy.wait()
    is_free.set()
    sending.close()
    return got


def test_a_consumer_that_keeps_up_gets_everything_in_order(monkeypatch):
    monkeypatch.setattr(delivery, "_STALE_S", 60)
    usual = sys.getswitchinterval()
    assert after_a_hold_up() == UPDATES
    assert sys.getswitchinterval() == pytest.approx(usual, abs=2e-6)


def test_stale_partial_updates_are_dropped_and_no_final(monkeypatch):
    monkeypatch.setattr(delivery, "_STALE_S", -1)
    assert after_a_hold_up() == [UPDATES[0], *UPDATES[9::10]]


def test_a_full_queue_drops_its_oldest_partial_updates(monkeypatch):
    monkeypatch.setattr(delivery, "_STALE_S", 60)
    monkeypatch.setattr(delivery, "_MOST_PARTIALS", 2)
    assert after_a_hold_up() == [UPDATES[at] for at in (0, 9, 19, 27, 28, 29)]


def test_a_consumer_that_fails_is_still_called():
    got = []
    sending = Delivery(
        lambda update: sys.exit("bye") if update.trial == "b" else got.append(update)
    )
    for update in UPDATES[9::10]:
        sending.put(update)
    with pytest.warns(InputWarning, match="SystemExit: bye.*final update: b\\."):
        sending.close()
    assert [update.trial for update in got] == ["a", "c"]


def test_lines_are_added_to_a_file_even_after_one_that_was_cut_short(tmp_path):
    path = tmp_path / "live.jsonl"
    for update in UPDATES[:2]:
        with JsonLines(path) as lines:
            lines(update)
        path.write_bytes(path.read_bytes() + b'{"partic')
    whole = path.read_text().splitlines()[::2]
    assert [json.loads(line) for line in whole] == [each.to_dict() for each in UPDATES[:2]]


def test_a_callback_in_its_own_process_keeps_its_state_and_is_stopped_if_stuck(monkeypatch):
    monkeypatch.setattr(delivery, "PATIENCE_S", 0.1)
    seen, here = [], os.getpid()

    def callback(update):
        seen.append(update.trial)
        if update.trial == "b":
            raise KeyError("".join(seen), os.getpid() == here)
        if update.trial == "c":
            sum(range(10**12))  # one call, which never lets go of the interpreter's lock

    with InOwnProcess(callback) as consumer:
        consumer(UPDATES[9])
        with pytest.raises(KeyError, match="'ab', False"):
            consumer(UPDATES[19])
        sending = Delivery(consumer)
        sending.put(UPDATES[29])
        with pytest.warns(InputWarning, match="blocked or too slow.*final update: c"):
            sending.close()
