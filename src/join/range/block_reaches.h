/* block_reaches.h: a skyline over the blocks of a run of intervals, which says which to pass over.
 * A block's entry has the furthest reach of its last group: a search that goes down the run enters
 * the block in that group, or has ended. Entries beyond the memory are in a temporary file. */
#ifndef TN_BLOCK_REACHES_H
#define TN_BLOCK_REACHES_H

#include "join/merge/sorted_run.h"
#include "join/range/columns.h"

typedef struct {
    const tn_sweep *sweep;
    tn_buffer resident;
    size_t resident_count;
    tn_spill_file file;
} tn_block_reaches;

/* It is safe to free them whether or not this fails. */
TN_CHECKED tn_status tn_block_reaches_build(tn_block_reaches *reaches, const tn_sweep *sweep,
                                            const tn_sorted_run *run, size_t memory);
void tn_block_reaches_free(tn_block_reaches *reaches);

/* Lowers `*end` to just after the last block before it that may reach the floor, or to 0. */
TN_CHECKED tn_status tn_block_reaches_skip(const tn_block_reaches *reaches, tn_text floor,
                                           uint64_t *end);

#endif
