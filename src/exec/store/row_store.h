/* row_store.h: rows in partitions, in memory while there is room and on disk after that.
 * Hash joins partition by hash and sorts by range; all their spilling happens here.
 * - Each worker fills its own block of each partition, in its own lane.
 * - A partition is resident or spilled as a whole. When memory runs short the largest resident one
 *   is spilled, and from then on its blocks are written as they fill.
 * - A resident lane keeps its rows in the order in which they came. */
#ifndef TN_ROW_STORE_H
#define TN_ROW_STORE_H

#include "base/spill_file.h"
#include "exec/store/block_pool.h"

#define TN_MAX_PARTITIONS 1024

/* Writers of different files do not wait for each other. More would only use up descriptors. */
#define TN_STORE_FILES 4

typedef struct {
    size_t partitions, block_size;
} tn_store_shape;

typedef struct {
    size_t needed;          /* partitions, for each to fit in memory: worth small blocks */
    size_t wanted;          /* partitions, for each to fit in cache: not worth them */
    double bytes, row_size; /* expected */
} tn_store_wishes;

/* `open_bytes` is the memory for the blocks that are being filled. */
tn_store_shape tn_store_shape_for(const tn_context *ctx, size_t open_bytes, tn_store_wishes wishes);

/* What is expected of blocks that are filled with rows of some mean size. */
typedef struct {
    double rows_share; /* of a block in memory */
    double traffic;    /* the mean of the bytes written and those read, for each byte of rows */
} tn_block_use;

tn_block_use tn_block_use_of(size_t block_size, double row_size);

typedef struct {
    _Atomic uint64_t written, read;
} tn_spill_traffic;

typedef struct {
    bool spilled;
    uint64_t rows, bytes;
    uint64_t blocks_written, blocks_held;
    size_t largest_block;
} tn_partition;

typedef struct {
    char *cursor, *limit; /* in `open` */
    uint32_t rows;        /* in `open` */
    tn_block *open;
    tn_block *first, *last; /* full, and resident */
    tn_extent newest;       /* on disk */
} tn_lane;

typedef struct {
    const tn_row_layout *layout;
    tn_block_pool *pool; /* may be shared with a store that is no longer being filled */
    size_t partition_count;
    size_t limit;        /* of the footprint */
    size_t row_overhead; /* memory that each resident row will need later, outside the store */
    bool never_spills;   /* it sets `is_full` instead */
    bool is_tape;        /* it has one lane, and keeps the promises of row_tape.h */
    tn_spill_traffic *traffic;
    /* If not NULL, sees each block before it is written, on any worker. */
    tn_status (*on_spill)(void *observer, size_t partition, const tn_block *block);
    void *observer;
} tn_store_settings;

typedef struct {
    tn_context *ctx;
    tn_store_settings settings;
    tn_arena arena;
    tn_partition *partitions;
    tn_lane *lanes;
    size_t lanes_per_worker;
    pthread_mutex_t lock;
    size_t resident_rows, long_row_bytes, peak;
    size_t spilled_count;
    size_t stretch; /* in which small blocks are written together; 0 if each is by itself */
    atomic_bool is_full;
    tn_spill_file files[TN_STORE_FILES];
} tn_row_store;

/* It is safe to destroy the store whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_store_init(tn_context *ctx, tn_row_store *store,
                                   tn_store_settings settings);
void tn_store_destroy(tn_row_store *store);

/* Stores the selected rows of a batch with keys. `partitions` has an element for each of its rows.
 */
TN_CHECKED tn_status tn_store_add(tn_row_store *store, unsigned worker, const tn_batch *batch,
                                  const tn_selection *selection, const uint16_t *partitions);

/* The same from the selection's element `*from` on, which it moves past the rows that it stored. */
TN_CHECKED tn_status tn_store_add_from(tn_row_store *store, unsigned worker, const tn_batch *batch,
                                       const tn_selection *selection, const uint16_t *partitions,
                                       size_t *from);

/* The functions below are for when no worker is adding. */

/* Closes the half-filled blocks, after which the store can be read. */
TN_CHECKED tn_status tn_store_finish(tn_row_store *store);

TN_CHECKED tn_status tn_store_spill_all(tn_row_store *store);

/* Forgets the resident rows. Their blocks are freed with the pool. */
void tn_store_drop_resident(tn_row_store *store);

size_t tn_store_footprint(const tn_row_store *store);

/* What a block of `size` bytes takes in a temporary file. */
size_t tn_store_size_on_disk(const tn_row_store *store, size_t size);

static inline tn_lane *tn_store_lane(const tn_row_store *store, unsigned worker, size_t partition) {
    return &store->lanes[worker * store->lanes_per_worker + partition];
}

#endif
