# Gazepoint Analysis export of all gaze.
# BPOG is the mean of the eyes that were found. Time starts again with each medium.
readers:
  columns:
    time: TIME(*)
    time_unit: s
    x: BPOGX
    y: BPOGY
    validity: BPOGV
    coordinates: normalised
    trial: MEDIA_ID
    item: MEDIA_NAME
    message: USER
    no_message: [0]
    prefer_messages: true
    optional: [trial, item, message]
