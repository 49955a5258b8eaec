/* position.h: numbers that rise with a stream's rows.
 * A row's position is its morsel's number and then its own within the morsel, so workers number
 * rows without waiting for each other. */
#ifndef TN_POSITION_H
#define TN_POSITION_H

#include "base/context.h"

#define TN_ROW_BITS 32

static inline uint64_t tn_position_of(uint64_t morsel, uint64_t row) {
    return morsel << TN_ROW_BITS | row;
}

/* One worker's. */
typedef struct {
    uint64_t positions[TN_BATCH_ROWS]; /* of the latest batch */
    uint64_t morsel, rows;
} tn_numbering;

static inline void tn_numbering_begin(tn_numbering *numbering, uint64_t morsel) {
    numbering->morsel = morsel;
    numbering->rows = 0;
}

/* Numbers the morsel's next `count` rows. False if there are too many rows or morsels: a position's
 * top bit stays free. */
static inline TN_CHECKED bool tn_number_rows(tn_numbering *numbering, size_t count) {
    uint64_t first = tn_position_of(numbering->morsel, numbering->rows);
    for (size_t row = 0; row < TN_BATCH_ROWS; row++) numbering->positions[row] = first + row;
    numbering->rows += count;
    return !((numbering->rows | 2 * numbering->morsel) >> TN_ROW_BITS);
}

#endif
