/* top_rows.h: the rows that may yet be among the first few of a sort by bytes, for one worker.
 * Rows gather in a buffer. When that is full, all but the first `needed` are dropped, and the last
 * of those is the threshold that later rows must come before. */
#ifndef TN_TOP_ROWS_H
#define TN_TOP_ROWS_H

#include "data/row.h"

typedef struct {
    tn_context *ctx;
    const tn_row_layout *layout;
    size_t needed; /* not 0 */
    size_t memory;
    tn_buffer buffer;
    size_t count, size;
    size_t threshold_end; /* 0, or where the threshold's bytes end in the buffer */
    size_t threshold_size;
} tn_top_rows;

/* Takes a batch as a sorter by bytes does, with positions above all earlier ones. Selects in
 * `overflow` the rows that may be needed but that there is no room for. */
TN_CHECKED tn_status tn_top_rows_add(tn_top_rows *top, const tn_batch *batch,
                                     tn_selection *overflow);

/* Drops the rows that are not needed. The rest, `count` of them, lie one after another. */
tn_row *tn_top_rows_prune(tn_top_rows *top);

void tn_top_rows_free(tn_top_rows *top);

#endif
