"""jsPsych's data, with the gaze that its WebGazer extension adds."""

from relgaze.data.readers.jspsych.files import is_jspsych
from relgaze.data.readers.jspsych.recordings import read_jspsych

__all__ = ["is_jspsych", "read_jspsych"]
