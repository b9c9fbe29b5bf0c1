/* The vector operations that kernels are written in, on vectors of one lane.
 *
 * avx2.h and avx512.h define the same names. Loads and stores need no alignment.
 */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "vector/common.h"

#define LANES 1
typedef double vec;

INLINE vec v_set(double x) { return x; }
INLINE vec v_load(const double *from) { return *from; }
INLINE void v_store(double *to, vec x) { *to = x; }
INLINE vec v_add(vec a, vec b) { return a + b; }
INLINE vec v_sub(vec a, vec b) { return a - b; }
INLINE vec v_mul(vec a, vec b) { return a * b; }
INLINE vec v_div(vec a, vec b) { return a / b; }
INLINE vec v_min(vec a, vec b) { return a < b ? a : b; }
INLINE vec v_max(vec a, vec b) { return a > b ? a : b; }
INLINE vec v_fma(vec a, vec b, vec c) { return a * b + c; }
INLINE vec v_sqrt(vec x) { return sqrt(x); }

INLINE vec v_if_greater(vec a, vec b, vec then, vec otherwise) { return a > b ? then : otherwise; }

/* 1 where a > b, else 0. */
INLINE vec v_greater(vec a, vec b) { return a > b ? 1.0 : 0.0; }

/* floor(log2(x)), for a normal, positive x. */
INLINE vec v_exponent(vec x) {
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (double)((bits >> 52) - 1023);
}

/* 2^-v_exponent(x): the factor that brings x into [1, 2) without rounding. */
INLINE vec v_normaliser(vec x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits = (2046 - (bits >> 52)) << 52;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* For x from -700 to 700. */
INLINE vec v_exp(vec x) { return exp(x); }

/* For a normal, positive x. */
INLINE vec v_log(vec x) { return log(x); }
