#include "fixations/movements.h"

static double median_of_three(double a, double b, double c) {
    return clamp(b, least(a, c), most(a, c));
}

static void remove_spikes(movement_state *state, run *r) {
    const int64_t end = r->closed ? r->count : r->count - 1;
    for (int64_t i = state->n_despiked; i < end; i++) {
        point *here = &at(r, i)->position;
        at(r, i)->recorded = *here;
        if (i > 0 && i + 1 < r->count) {
            const point before = at(r, i - 1)->recorded, after = at(r, i + 1)->position;
            here->x = median_of_three(before.x, here->x, after.x);
            here->y = median_of_three(before.y, here->y, after.y);
        }
        accumulate(r, i);
        state->n_despiked = i + 1;
    }
}

/* The difference between the two windows' means. `weight` is one sample's variance over the
 * variance of that difference. */
static inline point shift(const run *r, two_windows w, double *weight) {
    const double n_before = (double)(w.next - w.from), n_after = (double)(w.to - w.next);
    const point middle = at(r, w.next)->sum;
    const point before = minus(middle, at(r, w.from)->sum);
    const point after = minus(sum_through(r, w.to - 1), middle);
    *weight = n_before * n_after / (n_before + n_after);
    return scaled(minus(scaled(after, n_before), scaled(before, n_after)),
                  1 / (n_before * n_after));
}

static void remember(noise_history *noise, double value) {
    int slot = noise->count;
    if (noise->count < NOISE_BLOCKS) noise->count++;
    else
        for (slot = 0; slot < NOISE_BLOCKS - 1; slot++)
            if (noise->sorted[slot] == noise->by_age[noise->oldest]) break;
    noise->by_age[noise->oldest] = value;
    noise->oldest = (noise->oldest + 1) % NOISE_BLOCKS;

    double *sorted = noise->sorted;
    for (; slot > 0 && sorted[slot - 1] > value; slot--) sorted[slot] = sorted[slot - 1];
    for (; slot + 1 < noise->count && sorted[slot + 1] < value; slot++)
        sorted[slot] = sorted[slot + 1];
    sorted[slot] = value;
}

/* Gives the samples of a block its own noise, since a burst is too brief to change what is usual.
 * This is measured by what the median removed, which is nothing while gaze goes one way. The
 * largest removal is left out: it may be a lone spike, or the turn of an overshoot. */
static void measure_burst(run *r, int64_t first, int64_t end) {
    double sum = 0, largest = 0;
    for (int64_t i = first; i < end; i++) {
        const double removed2 = distance2(at(r, i)->recorded, at(r, i)->position);
        sum += removed2;
        largest = most(largest, removed2);
    }
    const double variance = (sum - largest) / (double)(end - first);
    const double noise2 = variance / at(r, end - 1)->to_variance;
    for (int64_t i = first; i < end; i++) at(r, i)->noise2 = noise2;
}

/* Ends the block before sample `end`, and gives the noise to the samples up to `until_ms`. */
static void end_block(movement_state *state, noise_history *noise, run *r, int64_t end,
                      double until_ms) {
    /* Noise is the variance of velocity, so that steady movement does not count. */
    const double n = (double)(end - state->block_start - 1);
    if (n > 1) {
        const point mean = scaled(state->block_velocity, 1 / n);
        remember(noise, most(0, state->block_speed2 / n - dot(mean, mean)));
        if (n >= FEWEST_IN_BURST) measure_burst(r, state->block_start + 1, end);
    }
    state->block_start = end - 1;
    state->block_speed2 = 0;
    state->block_velocity = (point){0, 0};
    const double usual = noise->count ? noise->sorted[(int)(NOISE_QUANTILE * noise->count)] : 0;
    int64_t i = state->n_with_noise;
    for (; i < end && time_at(r, i) <= until_ms; i++)
        at(r, i)->noise2 = most(usual, at(r, i)->noise2);
    state->n_with_noise = i;
}

static void measure_speed(movement_state *state, noise_history *noise, run *r) {
    const int64_t known = state->n_despiked;
    two_windows w = state->speed;
    for (; w.next < known; w.next++) {
        sample *here = at(r, w.next);
        if (!reaches(r, known, here->time_ms + SPEED_WINDOW_MS)) break;
        here->moving = false;
        here->speed2 = here->noise2 = here->to_variance = 0;
        if (w.next == 0) continue;

        const double previous_ms = time_at(r, w.next - 1);
        while (time_at(r, w.from) < previous_ms - SPEED_WINDOW_MS) w.from++;
        while (w.to < known && time_at(r, w.to) <= here->time_ms + SPEED_WINDOW_MS) w.to++;
        const double apart_ms =
            (here->time_ms + time_at(r, w.to - 1) - previous_ms - time_at(r, w.from)) / 2;
        const double seconds = clamp(apart_ms, SPEED_WINDOW_MS, LONGEST_STEP_MS) * 1e-3;
        double weight;
        const point velocity = scaled(shift(r, w, &weight), 1 / seconds);
        here->speed2 = dot(velocity, velocity);
        here->to_variance = square(seconds) * weight;

        state->block_speed2 += here->speed2;
        state->block_velocity = plus(state->block_velocity, velocity);
        if (here->time_ms - time_at(r, state->block_start) >= NOISE_BLOCK_MS)
            end_block(state, noise, r, w.next + 1, here->time_ms - NOISE_AHEAD_MS);
    }
    state->speed = w;
    if (r->closed) end_block(state, noise, r, known, time_at(r, known - 1));
}

static bool faster(const sample *s, double speed, double noises) {
    return s->speed2 > square(speed) + square(noises) * s->noise2;
}

static void mark_fast(movement_state *state, run *r) {
    int64_t last = state->last_fast;
    for (int64_t i = state->n_fast_marked; i < state->n_with_noise; i++) {
        sample *here = at(r, i);
        if (last && i > last + 1 && here->time_ms - time_at(r, last) > SETTLE_MS) last = 0;
        if (last && faster(here, END_SPEED, END_NOISES)) {
            while (last < i) at(r, ++last)->moving = true;
        } else if (faster(here, START_SPEED, START_NOISES)) {
            here->moving = true;
            last = i;
        }
    }
    state->last_fast = last;
    state->n_fast_marked = state->n_with_noise;
}

static void mark_best_step(movement_state *state, two_windows *w, run *r) {
    at(r, state->best_step)->moving = true;
    if (w->from < state->best_step) w->from = state->best_step;
    state->best_step = 0;
    state->best_score = 0;
}

static void mark_steps(movement_state *state, run *r) {
    const int64_t known = state->n_fast_marked;
    two_windows w = state->step;
    for (; w.next < known; w.next++) {
        const sample *here = at(r, w.next);
        if (!reaches(r, known, here->time_ms + LEVEL_MS + SETTLE_MS)) break;
        if (state->best_step &&
            (here->moving || here->time_ms - time_at(r, state->best_step) > LEVEL_MS / 2))
            mark_best_step(state, &w, r);
        if (here->moving) state->settled_ms = here->time_ms + OSCILLATION_MS;
        if (w.next == 0) state->settled_ms = here->time_ms;
        if (here->time_ms <= state->settled_ms) {
            w.from = w.next;
            continue;
        }
        const double previous_ms = time_at(r, w.next - 1);
        while (time_at(r, w.from) < previous_ms - LEVEL_MS) w.from++;
        /* Where a saccade has nothing to hide in, a slow change of position is drift. */
        if (here->noise2 < square(QUIET_SPEED) && here->interval_ms < SPEED_WINDOW_MS / 2) continue;

        if (w.to <= w.next) w.to = w.next + 1;
        while (w.to < known && time_at(r, w.to) <= here->time_ms + LEVEL_MS && !at(r, w.to)->moving)
            w.to++;
        double weight;
        const point step = shift(r, w, &weight);
        const double step2 = dot(step, step), score = step2 * weight;
        const double variance = variance_of(here) / weight;
        if (score > state->best_score &&
            step2 > square(SMALLEST_STEP_DEG) + square(STEP_ERRORS) * variance) {
            state->best_step = w.next;
            state->best_score = score;
        }
    }
    if (r->closed && state->best_step) mark_best_step(state, &w, r);
    state->step = w;
    state->n_marked = state->best_step ? state->best_step : w.next;
}

void mark_movements(movement_state *state, noise_history *noise, run *r) {
    remove_spikes(state, r);
    measure_speed(state, noise, r);
    mark_fast(state, r);
    mark_steps(state, r);
}
