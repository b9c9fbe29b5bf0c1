"""The names of the columns that relgaze makes, which no column of a sheet may take."""

_NAMES = """
blinks block bottom calibration condition correct correct_share corrected_y correction coverage
data_loss drift_deg drift_from dropped_frames duration_ms effective_rate_hz end_depth
end_fixation_ms end_ms end_reading_share end_vertical_share excluded excluded_by_reviewer exclusion
eye failed_trial_share first_fixation_ms first_pass_fixation_count first_pass_forward_ms
first_pass_ms first_pass_rereading_ms first_run_ms fixated fixated_word_count fixation
fixation_count fixations_on_words forward_letters given_response go_past_ms group heading included
item label label_source landing_letters last_run_ms launch_letters layout left line line_confidence
list look_back_ms look_from_ms mean_fixation_ms ms_per_line not_judged origin participant pass_count
peak_ms_per_line position practice predicted prompt pupil read_share read_to_skimmed_ratio
reader_label readers reading_share reasons refixated region region_length
regressed_in regressed_out
regression_share regressions_in_count regressions_out_count rereading_ms rereading_share response
response_ms right right_bounded_ms rms_s2s_deg rms_s2s_px run_count sampling_rate_hz screen screens
scroll_y second_run_ms seen_before sentence sentence_length session sessions sheet_label shift_x
shift_y single_fixation_ms skimmed_share skipped source start_ms status task text
thorough_reading_ms thorough_reading_share top total_time_ms trial trial_label trials
trials_excluded trials_included typical_fixation_ms uncorrected_line uncorrected_word unreliable
validation_error_deg verdict vertical_share visit word word_count word_in_sentence word_length x y
"""
_TAKEN = frozenset(_NAMES.split())


def is_result_column(name: str) -> bool:
    """Tell whether a result table has such a column, whatever the letter case."""
    key = name.casefold()
    return key in _TAKEN or key.startswith("p_")  # a class's probability
