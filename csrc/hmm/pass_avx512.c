#ifdef RELGAZE_X86
#include "vector/avx512.h"

#define HMM_PASS hmm_pass_avx512
#include "hmm/pass.h"
#endif
