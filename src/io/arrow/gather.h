/* gather.h: an array of a held column's values at given rows, bit for bit as they came.
 * Rows that follow each other are not copied at all. Otherwise only the part that has a fixed size
 * is: dictionaries, and the text that views point to, stay the input's. */
#ifndef TN_ARROW_GATHER_H
#define TN_ARROW_GATHER_H

#include "io/arrow/held.h"

/* Row numbers, and what all columns that are gathered by them need to know. */
typedef struct {
    const int64_t *numbers;
    const uint32_t *places; /* in their chunks; then zeros, for a loop that reads ahead */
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
