#ifdef RELGAZE_X86
#include "vector/avx512.h"

#define HMM_PASS hmm_pass_avx512
#define HMM_PEAK hmm_peak_avx512
#include "hmm/pass.h"
#include "hmm/peak.h"
#endif
