#include "fixations/run.h"

#include <stdlib.h>

static double half_step(const run *r, int64_t from, int64_t neighbour) {
    const double usual_ms = at(r, from)->interval_ms;
    if (neighbour >= r->count) return least(usual_ms, r->room_ms) / 2;
    const double step_ms = time_at(r, neighbour) - time_at(r, from);
    const double length_ms = most(step_ms, -step_ms);
    return (length_ms < 1.5 * usual_ms || usual_ms == 0 ? length_ms : usual_ms) / 2;
}

opening open_fixation(const run *r, int64_t first) {
    const double start_ms = time_at(r, first) - (first ? half_step(r, first, first - 1) : 0);
    return (opening){true, first, start_ms, at(r, first)->sum};
}

double end_after(const run *r, int64_t last) {
    return time_at(r, last) + half_step(r, last, last + 1);
}

void close_fixation(run *r, opening *start, int64_t last, double end_ms) {
    const bool empty = !start->open || last < start->first || end_ms <= start->start_ms;
    start->open = false;
    if (empty) return;
    if (r->n_found == r->found_capacity) {
        const size_t capacity = 2 * r->found_capacity + 64;
        fixation *larger = realloc(r->found, capacity * sizeof *larger);
        if (!larger) {
            r->out_of_memory = true;
            return;
        }
        r->found = larger;
        r->found_capacity = capacity;
    }
    const point sum = minus(sum_through(r, last), start->sum);
    const double count = (double)(last - start->first + 1);
    r->found[r->n_found++] = (fixation){start->start_ms, end_ms, sum.x / count, sum.y / count};
}
