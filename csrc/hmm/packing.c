#include "hmm/packing.h"

void hmm_pack_column(const hmm_lanes *lanes, const double *values, double centre, double scale,
                     double *column, ptrdiff_t step_size) {
    const ptrdiff_t L = lanes->n_lanes;
    const double factor = 1 / scale;
    for (ptrdiff_t bundle = 0; bundle < lanes->n_bundles; bundle++) {
        const int64_t *firsts = lanes->firsts + bundle * L, *stops = lanes->stops + bundle * L;
        const int64_t n_steps = lanes->bundle_starts[bundle + 1] - lanes->bundle_starts[bundle];

        /* Until the shortest lane ends, no row needs a test. */
        int64_t t = 0, n_full = n_steps;
        for (ptrdiff_t lane = 0; lane < L; lane++)
            if (stops[lane] - firsts[lane] < n_full) n_full = stops[lane] - firsts[lane];
        for (; !values && t < n_full; t++, column += step_size)
            for (ptrdiff_t lane = 0; lane < L; lane++) column[lane] = 1;
        for (; t < n_full; t++, column += step_size)
            for (ptrdiff_t lane = 0; lane < L; lane++)
                column[lane] = (values[firsts[lane] + t] - centre) * factor;

        for (; t < n_steps; t++, column += step_size)
            for (ptrdiff_t lane = 0; lane < L; lane++) {
                const int64_t row = firsts[lane] + t;
                if (row >= stops[lane]) column[lane] = 0;
                else column[lane] = values ? (values[row] - centre) * factor : 1;
            }
    }
}
