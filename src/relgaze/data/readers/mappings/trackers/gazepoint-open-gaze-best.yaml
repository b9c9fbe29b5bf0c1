# Gazepoint's Open Gaze API, logged without each eye's gaze.
readers:
  columns:
    time: TIME
    time_unit: s
    x: BPOGX
    y: BPOGY
    validity: BPOGV
    coordinates: normalised
    message: USER
    no_message: [0]
    optional: [message]
