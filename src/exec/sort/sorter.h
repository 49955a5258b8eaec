/* sorter.h: an external sort of rows by two integers.
 *
 * It distributes; it does not merge. Rows go to partitions by key range, and then each worker takes
 * the next partition, sorts it in its cache and passes it on as one morsel. Both halves use every
 * core. A partition that is too large for memory is distributed again, by a sample of its keys. */
#ifndef TN_SORTER_H
#define TN_SORTER_H

#include "exec/store/store_reader.h"

__extension__ typedef unsigned __int128 tn_sort_key;

static inline tn_sort_key tn_sort_key_of(uint64_t leading, uint64_t position) {
    return (tn_sort_key)leading << 64 | position;
}

/* The key that `fraction` of the rows are expected to lie below. It must not fall as `fraction`
 * rises. A poor answer costs time only. */
typedef tn_sort_key tn_quantile_fn(const void *argument, double fraction);

typedef struct {
    tn_spill_traffic traffic;
    uint64_t rows;
    size_t peak_memory;
} tn_sort_stats;

typedef struct {
    const tn_row_layout *layout;
    size_t memory;       /* while rows are added */
    size_t drain_memory; /* what can be expected while they are passed on */
    double rows, width;  /* estimates */
    tn_quantile_fn *quantile;
    const void *argument;
    tn_sort_stats *stats;
} tn_sort_settings;

typedef struct {
    tn_sort_stats *stats;
    tn_block_pool pool;
    tn_row_store store;
    tn_sort_key *bounds; /* the least key of each partition; their number is a power of two */
    size_t bound_count;
} tn_sorter;

/* It is safe to destroy the sorter whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_sorter_init(tn_context *ctx, tn_sorter *sorter, tn_sort_settings settings);
void tn_sorter_destroy(tn_sorter *sorter);

/* The batch's hashes are the leading keys, with a class of 0. No two rows have the same keys. */
TN_CHECKED tn_status tn_sorter_add(tn_sorter *sorter, unsigned worker, const tn_batch *batch);

/* Pushes all rows in order, using `memory` in all. */
TN_CHECKED tn_status tn_sorter_drain(tn_sorter *sorter, size_t memory, tn_sink *sink);

#endif
