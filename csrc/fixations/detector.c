/* Cuts the stream into runs, and has the chosen method follow each as it grows. */
#include "fixations/adaptive.h"
#include "fixations/classic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_RING_SIZE = 1024, INTERVALS_AVERAGED = 16 };

static const double SLOWEST_INTERVAL_MS = 120;
/* A position further out than this is no measurement, and would swamp the sums. */
static const double FARTHEST_DEG = 1e4;

struct detector {
    detection_settings settings;
    run run;
    int64_t needed; /* the first sample that the ring must keep */
    union {
        adaptive_state adaptive;
        ivt_state ivt;
        idt_state idt;
    } method;
    struct {
        bool started;
        double time_ms, interval_ms;
        int n_intervals;
        noise_history noise;
    } stream;
};

detector *detector_new(const detection_settings *settings) {
    detector *self = calloc(1, sizeof *self);
    sample *ring = calloc(FIRST_RING_SIZE, sizeof *ring);
    if (!self || !ring) {
        free(self);
        free(ring);
        return NULL;
    }
    self->settings = *settings;
    self->run.ring = ring;
    self->run.mask = FIRST_RING_SIZE - 1;
    return self;
}

void detector_free(detector *self) {
    free(self->run.ring);
    free(self->run.found);
    free(self);
}

static void advance(detector *self) {
    run *r = &self->run;
    const detection_settings *settings = &self->settings;
    if (r->count == 0) return;
    switch (settings->method) {
    case IVT: self->needed = ivt_advance(&self->method.ivt, r, settings); break;
    case IDT: self->needed = idt_advance(&self->method.idt, r, settings); break;
    default:
        self->needed = adaptive_advance(&self->method.adaptive, &self->stream.noise, r, settings);
    }
}

static void end_run(detector *self, double next_ms) {
    run *r = &self->run;
    if (r->count == 0) return;
    const double room_ms = next_ms - time_at(r, r->count - 1);
    r->room_ms = room_ms >= 0 ? room_ms : INFINITY;
    r->closed = true;
    advance(self);
    r->closed = false;
    r->count = self->needed = 0;
    memset(&self->method, 0, sizeof self->method);
}

/* Frees slots by advancing, and doubles the ring if that leaves it over half full. */
static bool make_room(detector *self) {
    run *r = &self->run;
    advance(self);
    const int64_t size = r->mask + 1;
    if (2 * (r->count - self->needed) <= size) return true;
    sample *ring = realloc(r->ring, 2 * (size_t)size * sizeof *ring);
    if (!ring) return false;
    /* With both halves alike, every sample is found under the wider mask. */
    memcpy(ring + size, ring, (size_t)size * sizeof *ring);
    r->ring = ring;
    r->mask = 2 * size - 1;
    return true;
}

/* Jitter and a dropped row or two are no hole. */
double longest_interval(double usual_ms) { return clamp(3.5 * usual_ms, 20, SLOWEST_INTERVAL_MS); }

/* Follows the rate, and tells whether time has jumped or gone back since the previous row. */
static bool follows_hole(detector *self, double time_ms) {
    const double step_ms = time_ms - self->stream.time_ms, usual_ms = self->stream.interval_ms;
    const bool started = self->stream.started;
    self->stream.started = true;
    self->stream.time_ms = time_ms;
    if (!started || step_ms < 0 || step_ms > SLOWEST_INTERVAL_MS) return true;

    const double longest_ms = longest_interval(usual_ms);
    const bool hole = self->stream.n_intervals > 0 && step_ms > longest_ms;
    /* A hole counts a little, so that a lasting change of rate is followed. */
    if (self->stream.n_intervals < INTERVALS_AVERAGED) self->stream.n_intervals++;
    const double share = 1.0 / self->stream.n_intervals;
    self->stream.interval_ms += ((hole ? longest_ms : step_ms) - usual_ms) * share;
    return hole;
}

bool detector_push(detector *self, const double *time_ms, const double *x, const double *y,
                   size_t n) {
    run *r = &self->run;
    const point to_degrees = {1 / self->settings.x_per_degree, 1 / self->settings.y_per_degree};
    const double longest_gap_ms = self->settings.method == ADAPTIVE ? self->settings.window_ms : 0;
    for (size_t i = 0; i < n; i++) {
        if (!isfinite(time_ms[i])) continue;
        if (follows_hole(self, time_ms[i])) end_run(self, time_ms[i]);

        const point position = {x[i] * to_degrees.x, y[i] * to_degrees.y};
        if (!(fabs(position.x) < FARTHEST_DEG && fabs(position.y) < FARTHEST_DEG)) {
            if (r->count && time_ms[i] - time_at(r, r->count - 1) >= longest_gap_ms)
                end_run(self, time_ms[i]);
            continue;
        }
        if (r->count - self->needed > r->mask && !make_room(self)) return false;
        sample *added = at(r, r->count++);
        added->time_ms = time_ms[i];
        added->interval_ms = self->stream.interval_ms;
        added->position = position;
    }
    advance(self);
    return !r->out_of_memory;
}

bool detector_finish(detector *self) {
    end_run(self, INFINITY);
    memset(&self->stream, 0, sizeof self->stream);
    return !self->run.out_of_memory;
}

const fixation *detector_take(detector *self, size_t *count) {
    run *r = &self->run;
    for (size_t i = 0; i < r->n_found; i++) {
        r->found[i].x *= self->settings.x_per_degree;
        r->found[i].y *= self->settings.y_per_degree;
    }
    *count = r->n_found;
    r->n_found = 0;
    return r->found;
}
