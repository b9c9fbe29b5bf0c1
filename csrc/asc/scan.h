/* Sorts the lines of an EyeLink ASC file into rows of samples and the rest.
 *
 * A row is a time in the first column, at least three numbers, and perhaps status flags with more
 * numbers after them. What its columns mean is left to the caller. */
#ifndef RELGAZE_ASC_SCAN_H
#define RELGAZE_ASC_SCAN_H

#include <stddef.h>
#include <stdint.h>

/* The time, then x, y and pupil for two eyes. */
#define ASC_COLUMNS 7

typedef struct {
    ptrdiff_t max_rows, max_others;
    double *columns; /* (ASC_COLUMNS, max_rows); NaN where missing or absent */
    uint8_t *widths; /* (max_rows): how many numbers stand between the time and any flags */
    uint8_t *flags;  /* (max_rows): the length of the first flags, or 0 */
    int64_t *others; /* (max_others, 3): the line's first byte, its end, and the rows before it */
    ptrdiff_t n_rows, n_others;
} asc_lines;

/* Fills `lines` from text[start:size], until either kind is full. Returns where it stopped.
 *
 * The text must end in a line feed, which is what stops every inner loop. */
ptrdiff_t asc_scan(const char *text, ptrdiff_t start, ptrdiff_t size, asc_lines *lines);

#endif
