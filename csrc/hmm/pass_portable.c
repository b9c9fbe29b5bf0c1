#include "vector/portable.h"

#define HMM_PASS hmm_pass_portable
#define HMM_PEAK hmm_peak_portable
#include "hmm/pass.h"
#include "hmm/peak.h"
