/* row_numbers.h: where the rows of a result lie in a held table, found once for all its columns. */
#ifndef TN_ARROW_ROW_NUMBERS_H
#define TN_ARROW_ROW_NUMBERS_H

#include "io/arrow/held.h"

#define TN_PLACES_AHEAD 528

typedef struct {
    const int64_t *numbers;
    const uint32_t *places; /* in their chunks; then TN_PLACES_AHEAD zeros, for prefetching */
    size_t count;
    size_t chunk;           /* one more than the index of that which has all the rows, or 0 */
    bool is_run;            /* the numbers follow each other */
    const uint8_t *present; /* a bit for each that is a row; NULL if all are */
} tn_arrow_rows;

/* `room` is for the lists that are made. */
TN_CHECKED tn_status tn_arrow_rows_of(tn_context *ctx, const int64_t *numbers, size_t count,
                                      tn_buffer *room, tn_arrow_rows *rows);

/* How many of the rows an array should have, so that a run of at least `least` of them is an array
 * of its own: those before the first run, or those in it. Only a few are looked at. */
size_t tn_arrow_cut_at_run(const int64_t *numbers, size_t count, size_t least);

#endif
