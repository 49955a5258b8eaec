/* file_merger.h: one worker's merge of outer batches with a sorted, seekable input.
 * The outer rows may come in any order; it is fast if their keys rise. */
#ifndef TN_FILE_MERGER_H
#define TN_FILE_MERGER_H

#include "join/candidates.h"
#include "join/merge/file_cursor.h"

/* The inner rows with the latest outer key that the cursor has passed. */
typedef struct {
    size_t start;    /* in `held`, which they end */
    uint64_t offset; /* of the first of them */
    bool is_whole;   /* all are held */
    bool has_ended;  /* the cursor has no more */
} tn_held_group;

typedef struct {
    _Alignas(TN_CACHE_LINE) const tn_sweep *sweep;
    const tn_row_layout *layout;
    tn_file_cursor cursor;
    tn_ordered_keys outer;
    tn_kept_key previous; /* the last of the outer batch before */
    tn_text horizon;      /* the last of this one */
    tn_candidates found;
    /* Inner rows that were matched, as stored rows. Those of the cursor's batch get their places
     * first, and are written together. */
    tn_buffer held;
    size_t held_size, memory;
    tn_held_group group;
    bool is_measured;
    uint32_t sizes[TN_BATCH_ROWS];
    tn_selection unwritten;
    char *places[TN_BATCH_ROWS];
} tn_file_merger;

/* It starts zeroed, and is safe to close then and whether or not this fails. A key whose inner rows
 * exceed `memory` has them read again for each outer row. */
TN_CHECKED tn_status tn_file_merger_open(tn_file_merger *merger, const tn_sweep *sweep,
                                         const tn_key_directory *directory, size_t memory);
void tn_file_merger_close(tn_file_merger *merger);

/* Emits all that the batch gives, in order. */
TN_CHECKED tn_status tn_file_merger_push(tn_file_merger *merger, unsigned worker,
                                         const tn_batch *batch);

#endif
