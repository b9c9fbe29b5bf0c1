# Gazepoint's Open Gaze API, as PyGaze, OpenSesame and others log it.
readers:
  columns:
    time: TIME
    time_unit: s
    left_x: LPOGX
    left_y: LPOGY
    left_validity: LPOGV
    left_pupil: LPMM | LPD
    right_x: RPOGX
    right_y: RPOGY
    right_validity: RPOGV
    right_pupil: RPMM | RPD
    coordinates: normalised
    message: USER
    no_message: [0]
    optional: [pupil, message]
