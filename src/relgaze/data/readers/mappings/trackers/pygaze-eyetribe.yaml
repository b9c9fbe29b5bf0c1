# PyGaze or OpenSesame with an EyeTribe.
# The raw gaze is read. For the tracker's smoothed gaze, write avg in place of raw.
readers:
  columns:
    time: time
    left_x: Lrawx
    left_y: Lrawy
    left_pupil: Lpsize
    right_x: Rrawx
    right_y: Rrawy
    right_pupil: Rpsize
    missing: [0]
    # A message is MSG, the date, the time and the text, and so does not follow the header.
    row_type: timestamp
    message_rows: [MSG]
    message_time_cell: 3
