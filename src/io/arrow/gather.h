/* gather.h: an array of a held column's values at given rows, bit for bit as they came.
 * Rows that follow each other are not copied at all. Otherwise only the part that has a fixed size
 * is: dictionaries, and the text that views point to, stay the input's. */
#ifndef TN_ARROW_GATHER_H
#define TN_ARROW_GATHER_H

#include "io/arrow/row_numbers.h"

typedef struct tn_gatherer tn_gatherer;

/* What a gatherer takes for each chunk. */
size_t tn_gatherer_chunk_bytes(const tn_arrow_type *type);

/* Any worker may use it. NULL if memory ran out. */
const tn_gatherer *tn_gatherer_new(tn_context *ctx, tn_arena *arena, tn_arrow_held *held,
                                   size_t column, const tn_arrow_type *type);

/* Of the first chunk's dictionary; 0 if the column has none. */
size_t tn_gatherer_entries(const tn_gatherer *gatherer);

/* The array is the caller's to release, whatever this returns. */
TN_CHECKED tn_status tn_arrow_gather(tn_arrow_maker *maker, const tn_gatherer *from,
                                     const tn_arrow_rows *rows, struct ArrowArray *array);

#endif
