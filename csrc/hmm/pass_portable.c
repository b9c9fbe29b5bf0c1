#include "vector/portable.h"

#define HMM_PASS hmm_pass_portable
#include "hmm/pass.h"
