# Pupil Core gaze on a surface.
# The surface must be the whole screen, and the right way up.
readers:
  columns:
    time: gaze_timestamp
    time_unit: s
    x: x_norm
    y: y_norm
    validity: confidence
    min_validity: 0.6
    coordinates: normalised
    origin: bottom-left
