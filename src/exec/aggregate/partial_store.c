#include "exec/aggregate/partial_store.h"

#define CACHED_GROUPS 8192
#define MAX_CACHED_PARTITIONS 256 /* more would cost more to write to than they save */
#define PARTITIONS_IF_GUESSING 64
#define OVERFLOW_FACTOR 8 /* how many more groups are assumed once a table has overflowed */
#define TABLE_FACTOR 3    /* by which slots and spare room make a table larger than its groups */

static size_t at_most(double value, size_t most) {
    return value < (double)most ? (size_t)value : most;
}

size_t tn_cached_partitions(double groups) {
    return at_most(1 + groups / CACHED_GROUPS, MAX_CACHED_PARTITIONS);
}

void tn_partial_store_init(tn_context *ctx, tn_partial_store *store, tn_store_settings settings,
                           unsigned level, double expected_groups) {
    *store = (tn_partial_store){ctx, settings, level, expected_groups,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
}

void tn_partial_store_free_memory(tn_partial_store *store) {
    tn_store_drop_resident(&store->rows);
    tn_block_pool_empty(&store->pool);
}

void tn_partial_store_destroy(tn_partial_store *store) {
    tn_store_destroy(&store->rows);
    tn_block_pool_empty(&store->pool);
}

static tn_status open_rows(tn_partial_store *store, const tn_group_table *sample, double groups,
                           size_t least_partitions) {
    tn_store_settings settings = store->settings;
    double text = (double)(sample->texts.bytes - sample->texts.room) / (double)sample->count;
    double size = (double)sample->recipe->group_size + text;
    size_t bytes = at_most(groups * size, SIZE_MAX / 2 / TABLE_FACTOR);
    tn_store_wishes wishes = {
        .needed = tn_max(1 + TABLE_FACTOR * bytes / sample->limit, least_partitions),
        .wanted = tn_cached_partitions(groups),
        .bytes = (double)bytes,
        .row_size = size,
    };
    tn_store_shape shape = tn_store_shape_for(store->ctx, settings.limit / 2, wishes);
    store->partitioner = tn_partitioner_for(store->ctx, store->level, shape.partitions);
    store->pool = tn_block_pool_of(store->ctx, shape.block_size, bytes, settings.limit);
    settings.pool = &store->pool;
    settings.partition_count = shape.partitions;
    TN_TRY(tn_store_init(store->ctx, &store->rows, settings));
    store->is_open = true;
    return TN_OK;
}

/* Beyond the first level, the rows are a partition that has to be split. */
tn_status tn_partial_store_open(tn_partial_store *store, const tn_group_table *sample,
                                double groups) {
    return open_rows(store, sample, groups, store->level ? 2 : 1);
}

/* The first level's estimate may be far too low. A later level's is a bound. */
static tn_status open_early(tn_partial_store *store, const tn_group_table *overflowed) {
    double groups = store->expected_groups, least = OVERFLOW_FACTOR * (double)overflowed->count;
    if (store->rows.ctx) return store->is_open ? TN_OK : TN_FAILED; /* another worker came first */
    if (store->level || !overflowed->recipe->key.count)
        return tn_partial_store_open(store, overflowed, groups);
    return open_rows(store, overflowed, groups > least ? groups : least, PARTITIONS_IF_GUESSING);
}

tn_status tn_partial_store_add(tn_partial_store *store, unsigned worker,
                               const tn_group_table *table, tn_row_decoder *storage) {
    if (!store->is_open) {
        pthread_mutex_lock(&store->lock);
        tn_status status = open_early(store, table);
        pthread_mutex_unlock(&store->lock);
        TN_TRY(status);
    }
    const tn_partitioner partitioner = store->partitioner;
    tn_pile_cursor cursor = tn_pile_start(&table->groups);
    for (tn_batch batch; (batch = tn_group_table_export(table, &cursor, storage)).count;) {
        uint16_t partitions[TN_BATCH_ROWS];
        for (size_t row = 0; row < batch.count; row++)
            partitions[row] = (uint16_t)tn_partition_of(partitioner, batch.keys->hashes[row]);
        tn_selection all;
        tn_select_all(&all, batch.count);
        TN_TRY(tn_store_add(&store->rows, worker, &batch, &all, partitions));
    }
    return TN_OK;
}
