"""The real adapters on fake SDKs. Each tracker comes unopened, with its device as `.fake`.

The fake reader looks at whatever target is shown, and otherwise at the screen's centre.
"""

import sys
from unittest.mock import Mock

from relgaze.experiment.trackers import eyelink_graphics
from relgaze.experiment.trackers.eyelink import EyeLinkSettings, EyeLinkTracker
from relgaze.experiment.trackers.tobii import TobiiSettings, TobiiTracker
from tests.experiment.trackers.fakes import pylink, tobii_research


def tobii_on_fake(monkeypatch, clock, screen, **settings):
    device = tobii_research.Device(clock.now, screen.size_px)
    monkeypatch.setattr(tobii_research, "_devices", [device])
    monkeypatch.setitem(sys.modules, "tobii_research", tobii_research)
    # In place of the SDK's thread: whenever the time is read, the samples until then have come.
    monkeypatch.setattr(clock, "now", device.catch_up)
    return _watched(TobiiTracker(clock, screen, TobiiSettings(**settings)), device, screen)


def eyelink_on_fake(monkeypatch, clock, screen, **settings):
    host = pylink.Host(clock.now, screen.size_px)
    monkeypatch.setattr(pylink, "_host", host)
    monkeypatch.setitem(sys.modules, "pylink", pylink)
    monkeypatch.setattr(eyelink_graphics, "make_graphics", lambda *_: Mock())
    settings = EyeLinkSettings(**{"address": host.address, **settings})
    return _watched(EyeLinkTracker(clock, screen, settings), host, screen)


def _watched(tracker, device, screen):
    show = tracker.show

    def look_and_show(view, flip_ms):
        device.catch_up()
        device.gaze = view.target or (screen.size_px[0] / 2, screen.size_px[1] / 2)
        return show(view, flip_ms)

    tracker.show, tracker.fake = look_and_show, device
    return tracker
