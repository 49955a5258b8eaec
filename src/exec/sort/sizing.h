/* sizing.h: how a sorter divides its rows, and how much it is expected to spill. */
#ifndef TN_SORT_SIZING_H
#define TN_SORT_SIZING_H

#include "exec/store/row_store.h"

#define TN_CACHED_SORT (2 * TN_MIB) /* a partition that is sorted in the cache */

/* A partition is split until this many fit in memory together. */
static inline size_t tn_sorting_workers(const tn_context *ctx) {
    return tn_min(ctx->limits.threads, 4);
}

typedef struct {
    double rows, row_size;
    size_t memory, drain_memory;
    size_t most_partitions;
} tn_sort_size;

tn_store_shape tn_sort_shape_for(const tn_context *ctx, tn_sort_size size);

/* How often the rows' bytes are expected to be written and read back, by a sort by bytes that has
 * `memory` in all. */
double tn_expected_trips(const tn_context *ctx, double rows, double row_size, size_t memory);

#endif
