/* A run: the valid samples between two breaks in the data, as the detectors see them. */
#ifndef RELGAZE_FIXATIONS_RUN_H
#define RELGAZE_FIXATIONS_RUN_H

#include "fixations/fixations.h"

#include <stdint.h>

typedef struct {
    double x, y;
} point;

typedef struct {
    double time_ms;
    double interval_ms; /* the usual time between rows, as measured up to here */
    point position;     /* degrees */
    point sum;          /* of the run's positions before this one */

    union {
        /* The adaptive detector's view of the step from the previous sample to this one. */
        struct {
            point recorded;     /* the position before spikes were removed */
            double speed2;      /* squared, in degrees a second */
            double noise2;      /* what speed2 usually is around here */
            double to_variance; /* turns noise2 into one sample's variance, in squared degrees */
            bool moving;
        };
        /* I-DT's four queues, which are never longer than its window, share the ring. */
        int64_t queued[4];
    };
} sample;

/* Samples are numbered from the run's start. A ring holds those that are still needed. */
typedef struct {
    sample *ring;
    int64_t mask; /* the ring's size, a power of two, less one */
    int64_t count;
    bool closed;    /* no more samples will come */
    double room_ms; /* once closed: the time from the last sample to the row that closed it */

    fixation *found;
    size_t n_found, found_capacity;
    bool out_of_memory;
} run;

static inline sample *at(const run *r, int64_t i) { return &r->ring[i & r->mask]; }
static inline double time_at(const run *r, int64_t i) { return at(r, i)->time_ms; }

/* The variance of one sample's position, in squared degrees. */
static inline double variance_of(const sample *s) { return s->noise2 * s->to_variance; }

static inline double square(double value) { return value * value; }
static inline double least(double a, double b) { return a < b ? a : b; }
static inline double most(double a, double b) { return a > b ? a : b; }
static inline double clamp(double v, double low, double high) { return least(most(v, low), high); }

static inline point minus(point a, point b) { return (point){a.x - b.x, a.y - b.y}; }
static inline point plus(point a, point b) { return (point){a.x + b.x, a.y + b.y}; }
static inline point scaled(point a, double factor) { return (point){a.x * factor, a.y * factor}; }
static inline double dot(point a, point b) { return a.x * b.x + a.y * b.y; }
static inline double distance2(point a, point b) { return dot(minus(a, b), minus(a, b)); }

/* The sum of the positions up to and including sample i. */
static inline point sum_through(const run *r, int64_t i) {
    return plus(at(r, i)->sum, at(r, i)->position);
}

/* Fills in the sum of sample i, once the position before it is final. */
static inline void accumulate(run *r, int64_t i) {
    at(r, i)->sum = i ? sum_through(r, i - 1) : (point){0, 0};
}

/* Whether the first `known` samples, which may be all there are, reach past `time_ms`. */
static inline bool reaches(const run *r, int64_t known, double time_ms) {
    return r->closed || (known > 0 && time_at(r, known - 1) > time_ms);
}

/* A fixation's start, kept apart because its first sample may leave the ring. */
typedef struct {
    bool open;
    int64_t first;
    double start_ms;
    point sum;
} opening;

/* A fixation reaches halfway to the samples on either side of it. */
opening open_fixation(const run *r, int64_t first);
double end_after(const run *r, int64_t last);
void close_fixation(run *r, opening *start, int64_t last, double end_ms);

#endif
