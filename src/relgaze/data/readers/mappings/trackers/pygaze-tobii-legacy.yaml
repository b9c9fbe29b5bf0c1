# PyGaze or OpenSesame with a Tobii, through the old SDK.
# Each recording has its own header and clock, and its messages follow its samples.
readers:
  columns:
    signature: [TimeStamp, GazePointXLeft, GazePointYLeft, ValidityLeft, GazePointXRight,
                GazePointYRight, ValidityRight, GazePointX, GazePointY, Event]
    time: TimeStamp
    left_x: GazePointXLeft
    left_y: GazePointYLeft
    left_validity: ValidityLeft
    right_x: GazePointXRight
    right_y: GazePointYRight
    right_validity: ValidityRight
    valid: [0]
    missing: [-1]
    message: Event
    header_restarts_clock: true
    skip_notes: true
    preamble:
      screen_px: Recording resolution
