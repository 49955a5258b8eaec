/* inner_rows.h: a range join's inner rows that may match, stored as they come.
 * Each has its key columns after the payload, so that it can still be sorted by them if the rows
 * turn out not to fit. Whatever reads only the payload can use the emitter's layout. */
#ifndef TN_INNER_ROWS_H
#define TN_INNER_ROWS_H

#include "exec/store/store_reader.h"
#include "join/range/columns.h"

#define TN_LONGEST_PREFIX 64

/* What some bounds all begin with. Zeroed, it has seen none. */
typedef struct {
    bool has_begun;
    size_t size;
    char bytes[TN_LONGEST_PREFIX + TN_SLACK];
} tn_prefix;

static inline tn_text tn_prefix_text(const tn_prefix *prefix) {
    return (tn_text){prefix->bytes, prefix->size};
}

/* Zeroed, it can be freed. It must not move. */
typedef struct {
    tn_row_layout layout;
    tn_block_pool pool;
    tn_row_store store; /* of one partition */
    tn_prefix tail_prefix, reach_prefix;
} tn_inner_rows;

/* Runs the sweep's inner input. The rows stay resident if they fit in `memory` with `row_overhead`
 * bytes more for each. */
TN_CHECKED tn_status tn_inner_rows_store(tn_inner_rows *rows, const tn_sweep *sweep, size_t memory,
                                         size_t row_overhead);
void tn_inner_rows_free(tn_inner_rows *rows);

/* Moves them all to disk, and sets `*cursor` to go over them. */
TN_CHECKED tn_status tn_inner_rows_spill(tn_inner_rows *rows, tn_block_cursor *cursor);

#endif
