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
    const double white = variance_of(at(r, last)) / n;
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

/* A marked movement: the samples on either side of it, and the far ends of the rests there. */
typedef struct {
    int64_t rest_start, before, after, rest_end;
} movement;

/* The speed's window widens a movement. This takes back the samples that were seen to rest. */
static movement narrowed(const run *r, movement m) {
    const point left = at(r, m.before)->position, landed = at(r, m.after)->position;
    const double near2 = square(RESTING_DEG);
    while (m.before + 1 < m.after && distance2(at(r, m.before + 1)->position, left) < near2)
        m.before++;
    while (m.after - 1 > m.before && distance2(at(r, m.after - 1)->position, landed) < near2)
        m.after--;
    return m;
}

/* Whether a sample is at `place`, and precise enough to show it. The median would hide the peak of
 * an overshoot, so this looks at what was recorded. */
static bool seen_at(const sample *s, point place) {
    return distance2(s->recorded, place) + variance_of(s) < square(RESTING_DEG);
}

/* Ends the fixation at a saccade, and starts the next. Noise and slow sampling hide a saccade's
 * slow ends, so the more there is of them, the more its size decides how long it was. */
static void split_at_saccade(run *r, opening *current, movement m, point from, point to) {
    const int64_t first = back_to(r, m.before, m.rest_start, time_at(r, m.before) - LEAD_MS);
    const int64_t last = on_to(r, m.after, m.rest_end, time_at(r, m.after) + LEAD_MS);
    const double middle_ms = midpoint_ms(r, first, last, from, to);
    const double blur = sqrt(at(r, m.after)->noise2) / HALF_HIDDEN_SPEED +
                        at(r, m.after)->interval_ms / HALF_HIDDEN_INTERVAL_MS;
    const double hidden = blur / (blur + 1);
    const double extra_ms = MS_PER_DEGREE * least(sqrt(distance2(from, to)), PLAIN_SACCADE_DEG);
    const double onset_ms = middle_ms - hidden * (LEAD_MS + extra_ms);
    const double offset_ms = middle_ms + hidden * (TRAIL_MS + extra_ms);

    m = narrowed(r, m);
    int64_t before = back_to(r, m.before, m.rest_start, onset_ms);
    int64_t after = on_to(r, m.after, m.rest_end, offset_ms);
    /* The estimate yields to samples that show the eye at rest. */
    while (before < m.before && seen_at(at(r, before + 1), from)) before++;
    while (after > m.after && seen_at(at(r, after - 1), to)) after--;

    /* An edge that falls among lost samples is put where the saccade is thought to have been. */
    double end_ms = end_after(r, before);
    if (lost_before(r, before + 1))
        end_ms += clamp(least(onset_ms, time_at(r, before + 1)) - end_ms, 0, GAP_REACH_MS);
    close_fixation(r, current, before, end_ms);
    *current = open_fixation(r, after);
    if (lost_before(r, after)) {
        const double earliest_ms = most(most(offset_ms, end_ms), time_at(r, after - 1));
        current->start_ms -= clamp(current->start_ms - earliest_ms, 0, GAP_REACH_MS);
    }
}

/* Judges the pending movement, given that gaze then rests up to sample `rest_end`. */
static void judge(adaptive_state *state, run *r, int64_t rest_end, double longest_gap_ms) {
    const int64_t before = state->first_mark - 1, after = state->last_mark;
    opening *current = &state->fixation;
    if (!current->open || before < current->first) {
        *current = open_fixation(r, after);
        return;
    }
    const int64_t rest_start = back_to(r, before, current->first, time_at(r, before) - LEVEL_MS);
    const level from = level_of(r, rest_start, before), to = level_of(r, after, rest_end);
    const double amplitude2 = distance2(from.mean, to.mean);
    const double away_ms = time_at(r, after) - time_at(r, before) - at(r, after)->interval_ms;
    if (amplitude2 > square(SMALLEST_SACCADE_DEG) &&
        amplitude2 > square(SACCADE_ERRORS) * (from.variance + to.variance)) {
        const movement saccade = {rest_start, before, after, rest_end};
        split_at_saccade(r, current, saccade, from.mean, to.mean);
    } else if (away_ms > most(longest_gap_ms, LEVEL_MS)) {
        close_fixation(r, current, before, end_after(r, before));
        *current = open_fixation(r, after);
    }
}

static void end_run(adaptive_state *state, run *r, double longest_gap_ms) {
    opening *current = &state->fixation;
    int64_t last = r->count - 1;
    if (state->first_mark) {
        if (time_at(r, last) - time_at(r, state->last_mark) >= SHORTEST_REST_MS)
            judge(state, r, last, longest_gap_ms);
        else last = state->first_mark - 1;
    }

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
