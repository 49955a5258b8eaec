/* partial_store.h: the groups that workers have emptied out of their tables, partitioned by hash.
 * It is shaped only when it is first needed, and more is known than an estimate. */
#ifndef TN_PARTIAL_STORE_H
#define TN_PARTIAL_STORE_H

#include "exec/aggregate/group_table.h"

typedef struct {
    tn_context *ctx;
    tn_store_settings settings; /* without the pool and the partition count */
    unsigned level;             /* of the partitioner */
    double expected_groups;
    pthread_mutex_t lock;
    atomic_bool is_open;
    tn_partitioner partitioner;
    tn_block_pool pool;
    tn_row_store rows;
} tn_partial_store;

/* How many partitions it takes for each to be merged in a worker's cache, within reason. */
size_t tn_cached_partitions(double groups);

void tn_partial_store_init(tn_context *ctx, tn_partial_store *store, tn_store_settings settings,
                           unsigned level, double expected_groups);
void tn_partial_store_destroy(tn_partial_store *store);

/* Opens it after the last row, for `groups` that are like those in `sample`. */
TN_CHECKED tn_status tn_partial_store_open(tn_partial_store *store, const tn_group_table *sample,
                                           double groups);

/* Copies the table's groups, by way of `storage`. Opens the store by a guess if it is not open. */
TN_CHECKED tn_status tn_partial_store_add(tn_partial_store *store, unsigned worker,
                                          const tn_group_table *table, tn_row_decoder *storage);

/* Forgets the partitions that were not spilled. */
void tn_partial_store_free_memory(tn_partial_store *store);

#endif
