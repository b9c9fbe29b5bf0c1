#include "fixations/fixations.h"

#include <math.h>

/* Long enough to average out noise and the edge of a blink. */
static const double MEMORY_MS = 300;

static double from_both(eye_memory *memory, double time_ms, double left, double right) {
    const double half_difference = (right - left) / 2;
    if (memory->weight == 0) {
        /* The difference was unknown until now, so the mean is approached at the pace of drift. */
        memory->carried = memory->lone_eye * half_difference;
    } else {
        /* Time without both eyes does not count: the first sample after it is the least sure. */
        const double elapsed_ms = time_ms - memory->time_ms;
        const double step_ms = elapsed_ms > 0 ? fmin(elapsed_ms, MEMORY_MS / 10) : 0;
        const double kept = 1 - step_ms / MEMORY_MS;
        memory->weight *= kept;
        memory->carried = fabs(memory->carried) > 1e-9 ? memory->carried * kept : 0;
    }
    memory->time_ms = time_ms;
    memory->weight += 1;
    memory->half_difference += (half_difference - memory->half_difference) / memory->weight;
    return left + half_difference;
}

void combine_eyes(eye_memory *memory, const double *time_ms, const double *left,
                  const double *right, size_t n, double *combined) {
    for (size_t i = 0; i < n; i++) {
        const bool has_left = isfinite(left[i]), has_right = isfinite(right[i]);
        double value = NAN;
        if (has_left && has_right) {
            value = from_both(memory, time_ms[i], left[i], right[i]);
        } else if (has_left || has_right) {
            memory->lone_eye = has_left ? -1 : 1;
            value = (has_left ? left[i] : right[i]) - memory->lone_eye * memory->half_difference;
        }
        combined[i] = value + memory->carried;
    }
}
