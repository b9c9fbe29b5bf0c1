#include "fixations/classic.h"

int64_t ivt_advance(ivt_state *state, run *r, const detection_settings *settings) {
    const double half_ms = settings->window_ms / 2;
    for (; state->next < r->count; state->next++) {
        const int64_t i = state->next;
        const double time_ms = time_at(r, i);
        if (!reaches(r, r->count, time_ms + half_ms)) break;
        accumulate(r, i);

        /* Where the window holds no other sample, the step from the previous one is used. */
        while (state->from < i - 1 && time_at(r, state->from) < time_ms - half_ms) state->from++;
        while (state->to + 1 < r->count &&
               (state->to == 0 || time_at(r, state->to + 1) <= time_ms + half_ms))
            state->to++;
        const sample *from = at(r, state->from), *to = at(r, state->to);
        const double limit = settings->threshold * (to->time_ms - from->time_ms) / 1000;

        const bool still = distance2(from->position, to->position) < square(limit);
        if (still && !state->fixation.open) state->fixation = open_fixation(r, i);
        if (!still && state->fixation.open)
            close_fixation(r, &state->fixation, i - 1, end_after(r, i - 1));
    }
    if (r->closed) close_fixation(r, &state->fixation, r->count - 1, end_after(r, r->count - 1));
    return state->from;
}

static double extent(const run *r, int64_t i, int side) {
    const double value = side < 2 ? at(r, i)->position.x : at(r, i)->position.y;
    return side % 2 ? -value : value;
}

static double dispersion(const double *bounds) {
    return (bounds[0] + bounds[1]) + (bounds[2] + bounds[3]);
}

/* Brings the bounds up to date for the window from `first` to i, in constant time on average. */
static void slide(idt_state *state, run *r, int64_t i) {
    for (int side = 0; side < N_SIDES; side++) {
        extremes *queue = &state->queues[side];
        while (queue->head < queue->tail && at(r, queue->head)->queued[side] < state->first)
            queue->head++;
        while (queue->head < queue->tail &&
               extent(r, at(r, queue->tail - 1)->queued[side], side) <= extent(r, i, side))
            queue->tail--;
        at(r, queue->tail++)->queued[side] = i;
        state->bounds[side] = extent(r, at(r, queue->head)->queued[side], side);
    }
}

int64_t idt_advance(idt_state *state, run *r, const detection_settings *settings) {
    for (; state->next < r->count; state->next++) {
        const int64_t i = state->next;
        accumulate(r, i);
        if (state->fixation.open) {
            for (int side = 0; side < N_SIDES; side++)
                state->bounds[side] = most(state->bounds[side], extent(r, i, side));
            state->first = i;
            if (dispersion(state->bounds) <= settings->threshold) continue;
            close_fixation(r, &state->fixation, i - 1, end_after(r, i - 1));
        }
        const double time_ms = time_at(r, i);
        slide(state, r, i);
        while (dispersion(state->bounds) > settings->threshold) {
            state->first++;
            slide(state, r, i);
        }
        if (time_ms - time_at(r, state->first) >= settings->window_ms)
            state->fixation = open_fixation(r, state->first);
    }
    if (r->closed) close_fixation(r, &state->fixation, r->count - 1, end_after(r, r->count - 1));
    return state->first - 1;
}
