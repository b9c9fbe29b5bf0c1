/* The operations of portable.h on eight lanes, with AVX-512F alone. */
#ifdef RELGAZE_EMULATE_AVX512
/* SIMDe gives the same instructions in software, to test this path where there are none. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#endif

#include "vector/common.h"

#define LANES 8
typedef __m512d vec;
typedef __m512i vec_bits;

INLINE vec v_set(double x) { return _mm512_set1_pd(x); }
INLINE vec v_load(const double *from) { return _mm512_loadu_pd(from); }
INLINE void v_store(double *to, vec x) { _mm512_storeu_pd(to, x); }
INLINE vec v_add(vec a, vec b) { return _mm512_add_pd(a, b); }
INLINE vec v_sub(vec a, vec b) { return _mm512_sub_pd(a, b); }
INLINE vec v_mul(vec a, vec b) { return _mm512_mul_pd(a, b); }
INLINE vec v_div(vec a, vec b) { return _mm512_div_pd(a, b); }
INLINE vec v_min(vec a, vec b) { return _mm512_min_pd(a, b); }
INLINE vec v_max(vec a, vec b) { return _mm512_max_pd(a, b); }
INLINE vec v_fma(vec a, vec b, vec c) { return _mm512_fmadd_pd(a, b, c); }
INLINE vec v_sqrt(vec x) { return _mm512_sqrt_pd(x); }

INLINE vec v_if_greater(vec a, vec b, vec then, vec otherwise) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), otherwise, then);
}

INLINE vec v_greater(vec a, vec b) {
    return _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), v_set(1.0));
}

INLINE vec_bits bits_of(vec x) { return _mm512_castpd_si512(x); }
INLINE vec from_bits(vec_bits x) { return _mm512_castsi512_pd(x); }
INLINE vec_bits bits_and(vec_bits a, vec_bits b) { return _mm512_and_si512(a, b); }
INLINE vec_bits bits_add(vec_bits a, vec_bits b) { return _mm512_add_epi64(a, b); }
INLINE vec_bits bits_sub(vec_bits a, vec_bits b) { return _mm512_sub_epi64(a, b); }
INLINE vec_bits bits_to_exponent(vec_bits x) { return _mm512_slli_epi64(x, 52); }
INLINE vec_bits bits_from_exponent(vec_bits x) { return _mm512_srli_epi64(x, 52); }

#include "vector/exp_log.h"
