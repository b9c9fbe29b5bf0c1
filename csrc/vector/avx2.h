/* The operations of portable.h on four lanes, with AVX2 and FMA. */
#include <immintrin.h>

#include "vector/common.h"

#define LANES 4
typedef __m256d vec;
typedef __m256i vec_bits;

INLINE vec v_set(double x) { return _mm256_set1_pd(x); }
INLINE vec v_load(const double *from) { return _mm256_loadu_pd(from); }
INLINE void v_store(double *to, vec x) { _mm256_storeu_pd(to, x); }
INLINE vec v_add(vec a, vec b) { return _mm256_add_pd(a, b); }
INLINE vec v_sub(vec a, vec b) { return _mm256_sub_pd(a, b); }
INLINE vec v_mul(vec a, vec b) { return _mm256_mul_pd(a, b); }
INLINE vec v_div(vec a, vec b) { return _mm256_div_pd(a, b); }
INLINE vec v_min(vec a, vec b) { return _mm256_min_pd(a, b); }
INLINE vec v_max(vec a, vec b) { return _mm256_max_pd(a, b); }
INLINE vec v_fma(vec a, vec b, vec c) { return _mm256_fmadd_pd(a, b, c); }
INLINE vec v_sqrt(vec x) { return _mm256_sqrt_pd(x); }

INLINE vec v_if_greater(vec a, vec b, vec then, vec otherwise) {
    return _mm256_blendv_pd(otherwise, then, _mm256_cmp_pd(a, b, _CMP_GT_OQ));
}

INLINE vec v_greater(vec a, vec b) {
    return _mm256_and_pd(_mm256_cmp_pd(a, b, _CMP_GT_OQ), v_set(1.0));
}

INLINE vec_bits bits_of(vec x) { return _mm256_castpd_si256(x); }
INLINE vec from_bits(vec_bits x) { return _mm256_castsi256_pd(x); }
INLINE vec_bits bits_and(vec_bits a, vec_bits b) { return _mm256_and_si256(a, b); }
INLINE vec_bits bits_add(vec_bits a, vec_bits b) { return _mm256_add_epi64(a, b); }
INLINE vec_bits bits_sub(vec_bits a, vec_bits b) { return _mm256_sub_epi64(a, b); }
INLINE vec_bits bits_to_exponent(vec_bits x) { return _mm256_slli_epi64(x, 52); }
INLINE vec_bits bits_from_exponent(vec_bits x) { return _mm256_srli_epi64(x, 52); }

#include "vector/exp_log.h"
