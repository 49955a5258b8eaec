/* row_tape.h: a row store that is read in the order in which it was written, also from the disk.
 * One worker at a time writes it; once it is finished, any number read it, each for itself. */
#ifndef TN_ROW_TAPE_H
#define TN_ROW_TAPE_H

#include "exec/store/row_store.h"

typedef struct {
    const tn_row_layout *layout;
    double row_size; /* expected */
    size_t memory;
    size_t row_overhead; /* as for a store */
    /* Beyond its memory the whole tape goes to a temporary file. If this is NULL it ends there
     * instead, though never before its first row. */
    tn_spill_traffic *traffic;
} tn_tape_settings;

/* It stays where it was made. */
typedef struct {
    tn_block_pool pool;
    tn_row_store store;
} tn_row_tape;

/* The bytes of rows that a tape is expected to hold in its memory. */
double tn_tape_capacity(const tn_context *ctx, double row_size, size_t memory);

/* It is safe to destroy the tape whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_tape_init(tn_context *ctx, tn_row_tape *tape, tn_tape_settings settings);
void tn_tape_destroy(tn_row_tape *tape);

/* Adds the rows of a batch with keys from `*next` on, until the tape ends, and moves `*next` on. */
TN_CHECKED tn_status tn_tape_write(tn_row_tape *tape, const tn_batch *batch, size_t *next);
TN_CHECKED tn_status tn_tape_finish(tn_row_tape *tape);

static inline bool tn_tape_is_spilled(const tn_row_tape *tape) {
    return tape->store.spilled_count > 0;
}

/* One worker's. Zeroed, it can be rewound. Its user frees `loaded`. */
typedef struct {
    const tn_row_tape *tape;
    tn_row *row, *end;    /* what is left of the current block */
    const tn_block *next; /* in memory */
    uint64_t offset;      /* of the next block on disk */
    tn_buffer loaded;
    uint64_t resident_bytes; /* of all blocks that it has read from memory */
} tn_tape_reader;

void tn_tape_rewind(tn_tape_reader *reader, const tn_row_tape *tape);

/* Finds up to `room` more rows; none at the end. A spilled tape's last only until the next call. */
TN_CHECKED tn_status tn_tape_read(tn_tape_reader *reader, tn_row **rows, size_t room,
                                  size_t *count);

#endif
