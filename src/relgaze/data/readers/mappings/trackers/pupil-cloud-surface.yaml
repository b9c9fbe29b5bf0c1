# Pupil Neon or Invisible gaze on a surface.
# The surface must be the whole screen, and the right way up.
readers:
  columns:
    time: timestamp [ns]
    time_unit: ns
    x: gaze position on surface x [normalized]
    y: gaze position on surface y [normalized]
    coordinates: normalised
    trial: section id
    participant: recording id
    optional: [trial, participant]
