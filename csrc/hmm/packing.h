/* Laying rows into the lanes of hmm.h's `columns`. */
#ifndef RELGAZE_HMM_PACKING_H
#define RELGAZE_HMM_PACKING_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const int64_t *firsts, *stops; /* (bundles, L): each lane's rows */
    const int64_t *bundle_starts;  /* (bundles + 1), in steps */
    ptrdiff_t n_bundles, n_lanes;
} hmm_lanes;

/* Writes (value - centre) / scale, or ones if `values` is NULL, with zeros in padding. The
 * column's steps are `step_size` doubles apart. */
void hmm_pack_column(const hmm_lanes *lanes, const double *values, double centre, double scale,
                     double *column, ptrdiff_t step_size);

#endif
