/* Exponents, exp and log for vectors of any width, good to about 1e-15. See portable.h. */
#include <math.h>

#define SQRT2 1.4142135623730951
#define TWO_TO_1023 8.98846567431158e307

/* 1.5 * 2^52. Adding it to a small number rounds that, and leaves the integer in the low bits. */
#define ROUNDER 6755399441055744.0

INLINE vec v_exponent(vec x) {
    const vec biased = from_bits(bits_add(bits_from_exponent(bits_of(x)), bits_of(v_set(ROUNDER))));
    return v_sub(biased, v_set(ROUNDER + 1023));
}

INLINE vec v_normaliser(vec x) {
    const vec_bits exponent_field = bits_and(bits_of(x), bits_of(v_set(INFINITY)));
    return from_bits(bits_sub(bits_of(v_set(TWO_TO_1023)), exponent_field));
}

/* a + b x */
INLINE vec v_line(vec x, double a, double b) { return v_fma(x, v_set(b), v_set(a)); }

/* exp(x) = 2^n exp(r), with |r| <= ln(2) / 2 and Taylor's series for exp(r). The terms are
 * summed pairwise (Estrin's scheme), since a chain of twelve would leave the processor idle. */
INLINE vec v_exp(vec x) {
    const vec rounded = v_line(x, ROUNDER, 1 / LN2);
    const vec r = v_fma(v_sub(rounded, v_set(ROUNDER)), v_set(-LN2), x);
    const vec r2 = v_mul(r, r), r4 = v_mul(r2, r2);
    const vec low = v_fma(v_line(r, 1. / 2, 1. / 6), r2, v_add(r, v_set(1)));
    const vec middle = v_fma(v_line(r, 1. / 720, 1. / 5040), r2, v_line(r, 1. / 24, 1. / 120));
    const vec top = v_fma(r2, v_set(1. / 479001600), v_line(r, 1. / 3628800, 1. / 39916800));
    const vec high = v_fma(top, r2, v_line(r, 1. / 40320, 1. / 362880));
    const vec series = v_fma(v_fma(high, r4, middle), r4, low);
    return from_bits(bits_add(bits_of(series), bits_to_exponent(bits_of(rounded))));
}

/* log(x) = n ln(2) + 2 atanh(s), with x = 2^n m, m within sqrt(2) of 1, and s = (m-1) / (m+1). */
INLINE vec v_log(vec x) {
    const vec centred = v_mul(x, v_set(SQRT2));
    const vec m = v_mul(x, v_normaliser(centred));
    const vec s = v_div(v_sub(m, v_set(1)), v_add(m, v_set(1)));
    const vec s2 = v_mul(s, s), s4 = v_mul(s2, s2);
    vec series = v_line(s2, 2. / 17, 2. / 19);
    series = v_fma(series, s4, v_line(s2, 2. / 13, 2. / 15));
    series = v_fma(series, s4, v_line(s2, 2. / 9, 2. / 11));
    series = v_fma(series, s4, v_line(s2, 2. / 5, 2. / 7));
    series = v_fma(series, s4, v_line(s2, 2., 2. / 3));
    return v_fma(v_exponent(centred), v_set(LN2), v_mul(series, s));
}
