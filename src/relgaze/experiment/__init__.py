"""Lab sessions: tasks, the runner, displays, calibration and trackers."""
