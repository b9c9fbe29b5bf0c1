"""BIDS 1.11 eye tracking, from relgaze or from elsewhere. See docs/reference/bids.md."""

from relgaze.data.readers.bids.finding import is_bids_folder, is_physio, runs_in
from relgaze.data.readers.bids.runs import Run, read_run

__all__ = ["Run", "is_bids_folder", "is_physio", "read_run", "runs_in"]
