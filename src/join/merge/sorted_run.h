/* sorted_run.h: a sweep's inner input in the order of key_sorter.h, in numbered blocks.
 * The blocks and their directory are resident while they fit, and in temporary files after that.
 * The rows have the emitter's layout, with the normalised key as their long key. */
#ifndef TN_SORTED_RUN_H
#define TN_SORTED_RUN_H

#include "join/merge/key_sorter.h"

/* The rows follow this header, and then where each begins. It has at least one. */
typedef struct {
    uint32_t count;
    uint32_t starts; /* where that array begins */
} tn_run_block;

static inline tn_row *tn_run_row(const tn_run_block *block, size_t row) {
    const char *bytes = (const char *)block;
    return (tn_row *)(bytes + tn_load32(bytes + block->starts + row * sizeof(uint32_t)));
}

typedef struct {
    size_t tail;        /* as in tn_key_sorting */
    size_t sort_memory; /* used only while the run is made */
    /* What the run keeps. Each reader takes a block more. */
    size_t block_memory, directory_memory;
    size_t block_size;  /* from tn_run_block_size */
    bool may_be_sorted; /* already: the input is then taken as it is, and run again if it is not */
} tn_run_settings;

/* For a run that keeps `memory`: at most 1/16 of a worker's share of that, and at most `wish`. */
size_t tn_run_block_size(const tn_context *ctx, size_t memory, size_t wish);

typedef struct tn_sorted_run tn_sorted_run;

/* Runs the inner input. `*run` is NULL on failure. It counts in the sweep's stats. */
TN_CHECKED tn_status tn_sorted_run_new(const tn_sweep *sweep, tn_run_settings settings,
                                       tn_sorted_run **run);
void tn_sorted_run_free(tn_sorted_run *run); /* accepts NULL */

uint64_t tn_sorted_run_blocks(const tn_sorted_run *run);
size_t tn_sorted_run_block_size(const tn_sorted_run *run); /* but for those of one long row */
size_t tn_sorted_run_footprint(const tn_sorted_run *run);

/* One worker's, which may have several. It starts as {.run = run}. */
typedef struct {
    const tn_sorted_run *run;
    const tn_run_block *block; /* NULL before the first read, and past the last block */
    uint64_t number;           /* of that block */
    size_t row;                /* in it, where the latest seek ended; 0 after a read */
    uint64_t loads;            /* of blocks from disk */
    /* The block is not resident, so its rows last only until the reader moves to another. */
    bool is_loaded;
    tn_buffer room;
} tn_run_reader;

void tn_run_reader_free(tn_run_reader *reader); /* which may be zeroed, and can be used again */

/* Moves to a block, or past the last. It costs nothing if the reader is there. */
TN_CHECKED tn_status tn_run_read(tn_run_reader *reader, uint64_t number);

/* Moves to the first row whose key is at least `key`, which slack follows. If there is none, it
 * moves past the last block. Near rows are found soonest. */
TN_CHECKED tn_status tn_run_seek(tn_run_reader *reader, tn_text key);

/* The same, if it can tell that the row is in the reader's block. Returns whether it could. */
bool tn_run_seek_in_block(tn_run_reader *reader, tn_text key);

#endif
