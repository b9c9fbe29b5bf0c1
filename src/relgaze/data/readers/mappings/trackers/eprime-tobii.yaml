# E-Prime 2 with a Tobii (.gazedata).
# Name a column of your own experiment as the item.
readers:
  columns:
    time: TETTime
    left_x: XGazePosLeftEye
    left_y: YGazePosLeftEye
    left_validity: ValidityLeftEye
    left_pupil: DiameterPupilLeftEye
    right_x: XGazePosRightEye
    right_y: YGazePosRightEye
    right_validity: ValidityRightEye
    right_pupil: DiameterPupilRightEye
    valid: [0]
    missing: [-1, "1.#INF", "-1.#INF", "1.#IND", "-1.#IND", "-1.#IND0", "1.#QNAN", "-1.#QNAN"]
    coordinates: normalised
    trial: TrialId
    participant: Subject
    optional: [pupil, trial, participant]
