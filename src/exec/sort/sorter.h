/* sorter.h: an external sort of rows by two integers, or by bytes and a position.
 *
 * It distributes; it does not merge. Rows go to partitions by key range, and then each worker takes
 * the next partition, sorts it in its cache and passes it on as one morsel. Both halves use every
 * core. A partition that is too large for memory is distributed again, by a sample of its keys. */
#ifndef TN_SORTER_H
#define TN_SORTER_H

#include "exec/sort/bounds.h"
#include "exec/store/store_reader.h"

typedef struct {
    tn_spill_traffic traffic;
    uint64_t rows;
    size_t peak_memory;
    bool top_n; /* rows that could not be among the first were dropped */
} tn_sort_stats;

typedef struct {
    const tn_row_layout *layout;
    size_t memory;       /* while rows are added */
    size_t drain_memory; /* what can be expected while they are passed on */
    double rows, width;  /* estimates */
    bool by_bytes;
    unsigned extras; /* what the batches that it passes on have, as for tn_rows_decode */
    /* The partitions' ranges come from `quantile`, which is for integers, or else from `sample`. */
    tn_quantile_fn *quantile;
    const void *argument;
    tn_sort_sample sample;
    tn_sort_stats *stats;
} tn_sort_settings;

typedef struct {
    tn_sort_stats *stats;
    tn_block_pool pool;
    tn_row_store store;
    bool by_bytes;
    unsigned extras;
    tn_bounds bounds; /* until it is drained */
    /* If set before draining, of the rows that share a leading key only the first is passed on, by
     * one worker. It holds the last such key, and at first a number that is none. */
    uint64_t *last_leading;
    bool is_serial;      /* if set before draining, one worker passes on all rows */
    size_t memory_above; /* held by the sorters of which this one splits a partition */
} tn_sorter;

/* It is safe to destroy the sorter whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_sorter_init(tn_context *ctx, tn_sorter *sorter, tn_sort_settings settings);
void tn_sorter_destroy(tn_sorter *sorter);

/* The batch's hashes are the leading keys, with a class of 0; or, in a sort by bytes, only its
 * keys' bytes count, however short. No two rows have the same keys and position. */
TN_CHECKED tn_status tn_sorter_add(tn_sorter *sorter, unsigned worker, const tn_batch *batch);
TN_CHECKED tn_status tn_sorter_add_selected(tn_sorter *sorter, unsigned worker,
                                            const tn_batch *batch, const tn_selection *selection);

/* For a sort by integers: `leading` are the leading keys. Positions that the batch lacks are 0. */
TN_CHECKED tn_status tn_sorter_add_led(tn_sorter *sorter, unsigned worker, const uint64_t *leading,
                                       tn_batch batch);

/* Pushes all rows in order, using `memory` in all. */
TN_CHECKED tn_status tn_sorter_drain(tn_sorter *sorter, size_t memory, tn_sink *sink);

#endif
