/* inner.h: the inner input of an index join, as rows that can be read by their places.
 * A scan of a file or a stored table is read where it is. Any other input is first copied to a
 * temporary file. */
#ifndef TN_JOIN_INDEX_INNER_H
#define TN_JOIN_INDEX_INNER_H

#include "join/sweep.h"

typedef struct {
    tn_operator places; /* for a copy: makes it, and gives each row's keys and place */
    const tn_sweep *sweep;
    tn_side side;
    const tn_seekable *seekable; /* NULL for a copy */
    tn_row_layout layout;        /* of the copy's rows: the payload, then the keys */
    tn_spill_file *copy;
} tn_inner;

/* `copy` is an empty file, which the caller closes. */
tn_inner tn_inner_of(const tn_sweep *sweep, tn_spill_file *copy);

/* What a tree over all the keys is built from, in one run. NULL if memory ran out. */
const tn_operator *tn_inner_places(tn_inner *inner);

typedef struct {
    size_t count;
    int64_t offsets[TN_BATCH_ROWS], sizes[TN_BATCH_ROWS];
} tn_places;

/* One worker's. Zeroed, it can be closed. */
typedef struct {
    const tn_inner *inner;
    const tn_places *places;
    size_t next;
    uint16_t origins[TN_BATCH_ROWS]; /* which of the places each row of the latest batch is from */
    tn_seeker *seeker;
    tn_row_decoder decoder;
    tn_arena arena;
    tn_buffer bytes;
} tn_inner_reader;

TN_CHECKED tn_status tn_inner_reader_open(tn_inner_reader *reader, const tn_inner *inner);
void tn_inner_reader_close(tn_inner_reader *reader);

/* `places` outlives the reading. */
void tn_inner_seek(tn_inner_reader *reader, const tn_places *places);

/* The next rows, without those that the input's filter drops; an empty batch at the end. Its
 * columns are the payload and then the keys. */
TN_CHECKED tn_status tn_inner_next(tn_inner_reader *reader, tn_batch *batch);

/* Stores the selected rows of a batch, without its keys, in `bytes`, and lists them in `stored`. */
TN_CHECKED tn_status tn_store_selected(tn_context *ctx, const tn_row_layout *layout, tn_batch batch,
                                       const tn_selection *selection, tn_buffer *bytes,
                                       tn_row **stored);

#endif
