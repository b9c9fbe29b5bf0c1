# E-Prime 3 with a Tobii Pro.
# Name the columns of your own experiment as the trial and the item.
readers:
  columns:
    time: RTTime
    left_x: GazePointPositionDisplayXLeftEye
    left_y: GazePointPositionDisplayYLeftEye
    left_validity: GazePointValidityLeftEye
    left_pupil: PupilDiameterLeftEye
    right_x: GazePointPositionDisplayXRightEye
    right_y: GazePointPositionDisplayYRightEye
    right_validity: GazePointValidityRightEye
    right_pupil: PupilDiameterRightEye
    valid: [1]
    missing: [-1, "1.#INF", "-1.#INF", "1.#IND", "-1.#IND", "-1.#IND0", "1.#QNAN", "-1.#QNAN"]
    coordinates: normalised
    trial: TrialId
    participant: Subject
    optional: [pupil, validity, trial, participant]
