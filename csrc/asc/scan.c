#include "asc/scan.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Up to 15 digits and up to 10^22 are exact in a double, so that one multiplication or division
 * rounds correctly (Clinger 1990). EyeLink writes no more than 11 digits. */
#define MAX_DIGITS 15
#define MAX_POWER 22
static const double POWERS[MAX_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                             1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The tracker's own code for a missing value, which some converters leave in. */
#define MISSING 1e8
#define MAX_FIELDS 64
#define MIN_FLAGS 3
#define MAX_FLAGS 32

static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }
static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
static inline bool is_point(char c) { return c == '.' || c == ','; }
static inline bool ends_field(char c) { return c == '\t' || c == '\n' || c == ' '; }

static inline const char *add_digits(const char *at, uint64_t *digits) {
    for (; is_digit(*at); at++) *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

/* Each of these returns the end of the field at `at`, or NULL if it is not of their kind. */

static inline const char *read_number(const char *at, double *value) {
    const bool negative = *at == '-';
    const char *first = at + negative;
    uint64_t digits = 0;
    at = add_digits(first, &digits);
    ptrdiff_t count = at - first, power = 0;
    if (!count) return NULL;
    if (is_point(*at)) {
        first = at + 1;
        at = add_digits(first, &digits);
        power = first - at;
        count -= power;
    }
    if (count > MAX_DIGITS) return NULL;
    if (!ends_field(*at)) {
        if ((*at != 'e' && *at != 'E') || (at[1] != '+' && at[1] != '-')) return NULL;
        uint64_t exponent = 0;
        first = at + 2;
        at = add_digits(first, &exponent);
        if (at == first || at - first > 3 || !ends_field(*at)) return NULL;
        power += first[-1] == '-' ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
        if (power < -MAX_POWER || power > MAX_POWER) return NULL;
    }
    const double whole = (double)(int64_t)digits;
    const double size = power > 0 ? whole * POWERS[power] : whole / POWERS[-power];
    *value = negative ? -size : size;
    return at;
}

static inline const char *read_missing(const char *at) {
    if (is_point(*at)) return ends_field(at[1]) ? at + 1 : NULL;
    const bool is_nan = (at[0] | 32) == 'n' && (at[1] | 32) == 'a' && (at[2] | 32) == 'n';
    return is_nan && ends_field(at[3]) ? at + 3 : NULL;
}

static inline const char *read_flags(const char *at) {
    const char *end = at;
    while (is_point(*end) || (*end >= 'A' && *end <= 'Z')) end++;
    return end - at >= MIN_FLAGS && end - at <= MAX_FLAGS && ends_field(*end) ? end : NULL;
}

/* Writes the next row, uncounted. Returns the line feed, or NULL if the line is no row. */
static inline const char *read_row(const char *at, const asc_lines *lines) {
    const ptrdiff_t stride = lines->max_rows;
    double *row = lines->columns + lines->n_rows;
    if (!is_digit(*at) || !(at = read_number(at, row))) return NULL;

    int width = 0;
    ptrdiff_t flags = 0;
    for (;;) {
        while (is_blank(*at)) at++;
        if (*at == '\n') break;
        double value = NAN;
        const char *end = read_number(at, &value);
        if (end || (end = read_missing(at))) {
            if (!flags && ++width < ASC_COLUMNS)
                row[width * stride] = value < MISSING ? value : NAN;
            if (width > MAX_FIELDS) return NULL;
        } else {
            /* The same flags twice are two rows run together. */
            if (!(end = read_flags(at)) || end - at == flags) return NULL;
            if (!flags) flags = end - at;
        }
        at = end;
    }
    if (width < 3) return NULL;
    for (int column = width + 1; column < ASC_COLUMNS; column++) row[column * stride] = NAN;
    lines->widths[lines->n_rows] = (uint8_t)width;
    lines->flags[lines->n_rows] = (uint8_t)flags;
    return at;
}

ptrdiff_t asc_scan(const char *text, ptrdiff_t start, ptrdiff_t size, asc_lines *lines) {
    asc_lines found = *lines; /* A local copy, which stores through its pointers cannot alias. */
    found.n_rows = found.n_others = 0;
    while (start < size && found.n_rows < found.max_rows && found.n_others < found.max_others) {
        const char *end = read_row(text + start, &found);
        if (end) {
            found.n_rows++;
        } else {
            end = memchr(text + start, '\n', (size_t)(size - start));
            int64_t *other = found.others + 3 * found.n_others++;
            other[0] = start;
            other[1] = end - text;
            other[2] = found.n_rows;
        }
        start = end - text + 1;
    }
    *lines = found;
    return start;
}
