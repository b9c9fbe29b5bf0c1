# PyGaze or OpenSesame with a Tobii.
# PsychoPy's Tobii scripts have the same headings in another order, and other coordinates.
readers:
  columns:
    signature: [TimeStamp, Event, GazePointXLeft]
    time: TimeStamp
    left_x: GazePointXLeft
    left_y: GazePointYLeft
    left_validity: ValidityLeft
    left_pupil: PupilSizeLeft
    right_x: GazePointXRight
    right_y: GazePointYRight
    right_validity: ValidityRight
    right_pupil: PupilSizeRight
    valid: [1]
    missing: [-1]
    message: Event
    # Calibration reports may stand between the rows.
    skip_notes: true
    preamble:
      screen_px: display resolution
