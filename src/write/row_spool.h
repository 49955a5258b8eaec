/* row_spool.h: rows of raw cells, kept to be read back once: in memory, or if they are many in a
 * temporary file. For one thread at a time. */
#ifndef TN_ROW_SPOOL_H
#define TN_ROW_SPOOL_H

#include "base/spill_file.h"
#include "data/batch.h"

typedef struct {
    tn_context *ctx;
    tn_buffer block; /* whole rows, each after its size */
    size_t size;
    tn_spill_file earlier; /* blocks, each after its size */
} tn_row_spool;

typedef tn_status tn_spooled_row_taker(void *argument, tn_text cells);

/* Joins a row's raw fields into `*cells`, which lasts until the next call. */
TN_CHECKED tn_status tn_row_spool_add(tn_row_spool *spool, const tn_batch *batch, size_t fields,
                                      size_t row, char delimiter, tn_text *cells);
TN_CHECKED tn_status tn_row_spool_read(tn_row_spool *spool, tn_spooled_row_taker *take,
                                       void *argument);
void tn_row_spool_destroy(tn_row_spool *spool);

#endif
