"""Eye trackers behind one interface: see base.py."""
