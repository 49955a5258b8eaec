/* chunk_writer.h: makes chunks of an operator's rows, in their order.
 * Each worker makes chunks of its own morsel, and lists them when the morsel's turn comes. What is
 * too little for a chunk joins the rows of the neighbouring morsels. */
#ifndef TN_CHUNK_WRITER_H
#define TN_CHUNK_WRITER_H

#include "exec/table/chunk_list.h"

typedef struct {
    _Atomic uint64_t text_bytes;
    atomic_bool had_null; /* it stays set if the rows are taken back */
} tn_column_totals;

/* Lists in `chunks` the rows of `start`, if it is not NULL, and then those of `rows`; the caller
 * frees the list, also after a failure. Adds the new rows to each column's `totals`. */
TN_CHECKED tn_status tn_chunks_write(tn_chunk_home *home, const tn_chunk *start,
                                     const tn_operator *rows, tn_chunk_list *chunks,
                                     tn_column_totals *totals);

#endif
