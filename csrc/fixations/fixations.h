/* Fixation detection on a stream of gaze samples, in milliseconds and degrees.
 *
 * Every decision depends on the samples alone, so any division into chunks gives the same result.
 * Functions that return bool return false when memory runs out. */
#ifndef RELGAZE_FIXATIONS_H
#define RELGAZE_FIXATIONS_H

#include <stdbool.h>
#include <stddef.h>

/* The longest interval between rows that is no hole in the time stamps, given the usual one. */
double longest_interval(double usual_ms);

typedef enum { ADAPTIVE, IVT, IDT, N_METHODS } detection_method;

typedef struct {
    detection_method method;
    double x_per_degree, y_per_degree; /* the scale of the positions taken and given */
    double threshold;                  /* I-VT: degrees a second. I-DT: degrees. */
    double
        window_ms; /* I-VT: of the velocity. I-DT: the first window. Adaptive: the longest gap. */
} detection_settings;

typedef struct {
    double start_ms, end_ms, x, y;
} fixation;

typedef struct detector detector;

detector *detector_new(const detection_settings *settings);
void detector_free(detector *self);

/* Takes n more rows. A lost sample has a position that is not finite. */
bool detector_push(detector *self, const double *time_ms, const double *x, const double *y,
                   size_t n);

/* Ends the stream, and leaves the detector ready for another. */
bool detector_finish(detector *self);

/* The fixations settled since the last call. They are valid until the next push or finish. */
const fixation *detector_take(detector *self, size_t *count);

/* What `combine_eyes` remembers between chunks. It starts as zeros. */
typedef struct {
    double time_ms;         /* of the last sample with both eyes */
    double weight;          /* the decayed count of such samples */
    double half_difference; /* the recent mean of (right - left) / 2 */
    double lone_eye;        /* -1 or 1 if only the left or the right eye has been seen so far */
    double carried;         /* what is left of the shift at the other eye's first sample */
} eye_memory;

/* The mean of two eyes' values, without a jump where one of them is lost (not finite). */
void combine_eyes(eye_memory *memory, const double *time_ms, const double *left,
                  const double *right, size_t n, double *combined);

#endif
