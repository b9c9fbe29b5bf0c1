#include "fixations/adaptive.h"

#include <math.h>

/* Where gaze rests, and the variance of that estimate. */
typedef struct {
    point mean;
    double variance;
} level;

/* The level of samples `first` to `last`. Trackers filter their output, so the noise is taken to be
 * autoregressive: var(mean) = s^2 (1 + rho) / (n (1 - rho)), and 1 - rho = mean(step^2) / 2 s^2. */
static level level_of(const run *r, int64_t first, int64_t last) {
    const double n = (double)(last - first + 1);
    const point mean = scaled(minus(sum_through(r, last), at(r, first)->sum), 1 / n);
    double scatter = 0, steps = 0;
    point previous = at(r, first)->position;
    for (int64_t i = first; i <= last; i++) {
        const point here = at(r, i)->position;
        scatter += distance2(here, mean);
        steps += distance2(here, previous);
        previous = here;
    }
    const double white = at(r, last)->noise2 * at(r, last)->to_variance / n;
    if (!(steps > 0)) return (level){mean, white};
    const double inflation = clamp(4 * scatter / steps - 1, 1, n);
    return (level){mean, most(white, scatter / (n - 1) * inflation / n)};
}

/* When gaze passed halfway between two levels: the instant of the step that has the same area as
 * the path of samples `first` to `last`. It averages out noise, and can fall between samples. */
static double midpoint_ms(const run *r, int64_t first, int64_t last, point from, point to) {
    const point way = minus(to, from);
    const double per_length2 = 1 / dot(way, way);
    double area = 0, previous = 0;
    for (int64_t i = first + 1; i <= last; i++) {
        const double along = dot(minus(at(r, i)->position, from), way) * per_length2;
        const double progress = i < last ? clamp(along, 0, 1) : 1;
        area += (time_at(r, i) - time_at(r, i - 1)) * (previous + progress) / 2;
        previous = progress;
    }
    return time_at(r, last) - area;
}

static int64_t back_to(const run *r, int64_t i, int64_t limit, double time_ms) {
    while (i > limit && time_at(r, i) > time_ms) i--;
    return i;
}

static int64_t on_to(const run *r, int64_t i, int64_t limit, double time_ms) {
    while (i < limit && time_at(r, i) < time_ms) i++;
    return i;
}

static bool lost_before(const run *r, int64_t i) {
    return time_at(r, i) - time_at(r, i - 1) > 1.5 * at(r, i)->interval_ms;
}

/* Judges the pending movement, given that gaze then rests up to sample `rest_end`. */
static void judge(adaptive_state *state, run *r, int64_t rest_end, double longest_gap_ms) {
    int64_t before = state->first_mark - 1, after = state->last_mark;
    opening *current = &state->fixation;
    if (!current->open || before < current->first) {
        *current = open_fixation(r, after);
        return;
    }
    const double left_ms = time_at(r, before), landed_ms = time_at(r, after);
    const int64_t rest_start = back_to(r, before, current->first, left_ms - LEVEL_MS);
    const level from = level_of(r, rest_start, before), to = level_of(r, after, rest_end);
    const double amplitude2 = distance2(from.mean, to.mean);
    const bool moved = amplitude2 > square(SMALLEST_SACCADE_DEG) &&
                       amplitude2 > square(SACCADE_ERRORS) * (from.variance + to.variance);
    if (!moved && landed_ms - left_ms - at(r, after)->interval_ms <= longest_gap_ms) return;

    double onset_ms = left_ms, offset_ms = landed_ms;
    if (moved) {
        /* Noise and slow sampling hide a saccade's slow ends, but its size tells how long it was.
         */
        const double middle_ms =
            midpoint_ms(r, back_to(r, before, rest_start, left_ms - LEAD_MS),
                        on_to(r, after, rest_end, landed_ms + LEAD_MS), from.mean, to.mean);
        const double blur = sqrt(at(r, after)->noise2) + BLUR_PER_MS * at(r, after)->interval_ms;
        const double hidden = blur / (blur + HALF_HIDDEN_SPEED);
        const double extra_ms = MS_PER_DEGREE * least(sqrt(amplitude2), 20);
        onset_ms = middle_ms - hidden * (LEAD_MS + extra_ms);
        offset_ms = middle_ms + hidden * (TRAIL_MS + extra_ms);
        before = back_to(r, before, rest_start, onset_ms);
        after = on_to(r, after, rest_end, offset_ms);
    }
    /* An edge that falls among lost samples is put where the saccade is thought to have been. */
    double end_ms = end_after(r, before);
    if (moved && lost_before(r, before + 1))
        end_ms += GAPF * most(0, least(onset_ms, time_at(r, before + 1)) - end_ms);
    close_fixation(r, current, before, end_ms);
    *current = open_fixation(r, after);
    if (moved && lost_before(r, after))
        current->start_ms -=
            GAPF * most(0, current->start_ms - most(offset_ms, time_at(r, after - 1)));
}

static void end_run(adaptive_state *state, run *r, double longest_gap_ms) {
    opening *current = &state->fixation;
    int64_t last = r->count - 1;
    if (state->first_mark) {
        if (time_at(r, last) - time_at(r, state->last_mark) >= SHORTEST_REST_MS)
            judge(state, r, last, longest_gap_ms);
        else last = state->first_mark - 1;
    }
    if (r->before_loss) last = back_to(r, last, current->first, time_at(r, last) - LID_MS);
    close_fixation(r, current, last, end_after(r, last));
}

int64_t adaptive_advance(adaptive_state *state, noise_history *noise, run *r,
                         const detection_settings *settings) {
    mark_movements(&state->movements, noise, r);
    for (; state->next < state->movements.n_marked; state->next++) {
        const int64_t i = state->next;
        const bool moving = at(r, i)->moving;
        if (i == 0) state->fixation = open_fixation(r, 0);
        if (state->first_mark) {
            const double rest_ms = time_at(r, i - 1) - time_at(r, state->last_mark);
            if (rest_ms >= (moving ? SHORTEST_REST_MS : LEVEL_MS)) {
                judge(state, r, i - 1, settings->window_ms);
                state->first_mark = 0;
            }
        }
        if (!moving) continue;
        /* A movement this long ends the fixation wherever it leads, so there is no need to wait. */
        const int64_t before = state->first_mark - 1;
        if (state->first_mark && state->fixation.open &&
            time_at(r, i) - time_at(r, before) > settings->window_ms + 2 * LEVEL_MS)
            close_fixation(r, &state->fixation, before, end_after(r, before));
        if (!state->first_mark) state->first_mark = i;
        state->last_mark = i;
    }
    if (r->closed) end_run(state, r, settings->window_ms);

    const int64_t pending = state->first_mark ? state->first_mark : state->next;
    if (pending > 0) {
        const double needed_ms = time_at(r, pending - 1) - LEVEL_MS;
        while (state->needed + 1 < pending && time_at(r, state->needed + 1) < needed_ms)
            state->needed++;
    }
    return state->needed;
}
