#ifdef RELGAZE_X86
#include "vector/avx2.h"

#define HMM_PASS hmm_pass_avx2
#define HMM_PEAK hmm_peak_avx2
#include "hmm/pass.h"
#include "hmm/peak.h"
#endif
