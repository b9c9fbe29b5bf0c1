#include "hmm/hmm.h"

bool hmm_pass(instruction_set isa, const hmm_batch *batch, const hmm_model *model,
              const hmm_options *options, const hmm_results *results) {
    switch (isa) {
#ifdef RELGAZE_X86
    case ISA_AVX512: return hmm_pass_avx512(batch, model, options, results);
    case ISA_AVX2: return hmm_pass_avx2(batch, model, options, results);
#endif
    default: return hmm_pass_portable(batch, model, options, results);
    }
}

double hmm_peak(instruction_set isa, ptrdiff_t rounds, double factor) {
    switch (isa) {
#ifdef RELGAZE_X86
    case ISA_AVX512: return hmm_peak_avx512(rounds, factor);
    case ISA_AVX2: return hmm_peak_avx2(rounds, factor);
#endif
    default: return hmm_peak_portable(rounds, factor);
    }
}
