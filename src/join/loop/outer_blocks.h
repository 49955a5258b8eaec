/* outer_blocks.h: a sweep's outer input, in blocks that fill the memory.
 * A pipeline cannot pause while another runs. So a table that may not fit is read through a seeker,
 * which can; of any other input, the rows after the first block wait in a temporary file. */
#ifndef TN_OUTER_BLOCKS_H
#define TN_OUTER_BLOCKS_H

#include "exec/sort/position.h"
#include "exec/store/row_tape.h"
#include "join/sweep.h"

/* It stays where it was made. */
typedef struct {
    const tn_sweep *sweep;
    tn_row_tape block;
    tn_batch rest; /* its rows from `next` on begin the next block; empty if there is none */
    size_t next;

    tn_seeker *seeker;
    tn_numbering numbering;

    tn_row_tape overflow;
    tn_tape_reader reader;
    tn_row_decoder decoder;
    tn_arena arena;
} tn_outer_blocks;

/* Loads the first block, which may be empty. It is safe to close whether or not this fails. */
TN_CHECKED tn_status tn_outer_blocks_open(tn_outer_blocks *blocks, const tn_sweep *sweep);
void tn_outer_blocks_close(tn_outer_blocks *blocks);

static inline bool tn_outer_blocks_remain(const tn_outer_blocks *blocks) {
    return blocks->rest.count > 0;
}

/* Replaces the block by the next. */
TN_CHECKED tn_status tn_outer_blocks_advance(tn_outer_blocks *blocks);

#endif
