/* The processor's arithmetic limit, to measure the pass against. Include after one vector header,
 * with HMM_PEAK defined. */
#include "hmm/hmm.h"

double HMM_PEAK(ptrdiff_t rounds, double factor) {
    vec sums[HMM_PEAK_CHAINS];
    for (int i = 0; i < HMM_PEAK_CHAINS; i++) sums[i] = v_set(i);
    for (ptrdiff_t done = 0; done < rounds; done++)
        for (int i = 0; i < HMM_PEAK_CHAINS; i++) sums[i] = v_fma(sums[i], v_set(factor), v_set(1));

    double lanes[LANES];
    for (int i = 1; i < HMM_PEAK_CHAINS; i++) sums[0] = v_add(sums[0], sums[i]);
    v_store(lanes, sums[0]);
    return lanes[0];
}
