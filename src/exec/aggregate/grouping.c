#include "exec/aggregate/grouping.h"

#include "exec/store/store_reader.h"

#include <math.h>

/* A table grows past TRIAL_GROUPS only if its repeats suggest that all groups will fit in
 * MOST_GROUPS, and that the worker will have several rows for each. Where large tables do not pay,
 * rows pass through one of FEW_GROUPS, which stays in the cache and still catches hot keys and
 * runs. */
#define FEW_GROUPS 1024
#define TRIAL_GROUPS ((size_t)1 << 16)
#define MOST_GROUPS ((size_t)1 << 21)
#define ROWS_FOR_A_GROUP 3
#define PAUSE_FACTOR 64

#define READ_AHEAD (2 * TN_KIB)

/* Tables are merged in place if all together take at most one of so many parts of one's limit. */
#define IN_PLACE_SHARE 8

#define MIN_MEMORY_PER_WORKER (8 * TN_KIB)

/* Half of the memory is the store's. The rest is for tables, and a little for blocks being read. */
static size_t store_limit(const tn_grouping *self) { return self->memory / 2; }

static size_t table_limit(const tn_grouping *self) {
    assert(self->ctx->limits.threads);
    return self->memory / 16 * 7 / self->ctx->limits.threads;
}

static void restart(tn_grouping_worker *own, size_t most_groups, size_t expected) {
    tn_group_table_clear(&own->table, expected);
    if (most_groups == FEW_GROUPS) tn_group_table_keep_hashed(&own->table);
    own->most_groups = most_groups;
    own->rows = 0;
}

static void begin_round(tn_grouping *self, tn_grouping_round *round, unsigned level,
                        double expected_groups) {
    tn_store_settings settings = {
        .layout = &self->layout, .limit = store_limit(self), .traffic = &self->stats->traffic};
    tn_partial_store_init(self->ctx, &round->store, settings, level, expected_groups);
    for (unsigned i = 0; i < self->ctx->limits.threads; i++)
        restart(&self->workers[i], TRIAL_GROUPS, 0);
}

static void end_round(tn_grouping *self, tn_grouping_round *round) {
    self->store_peak = tn_max(self->store_peak, round->store.rows.peak);
    self->stats->batches += round->store.rows.spilled_count;
    tn_partial_store_destroy(&round->store);
}

static tn_status init_worker(tn_grouping *self, tn_grouping_worker *own) {
    tn_context *ctx = self->ctx;
    own->key_columns = TN_NEW(ctx, &self->arena, tn_column, self->recipe->key.count);
    own->results = TN_NEW(ctx, &self->arena, tn_column, self->recipe->result.count);
    own->computed =
        tn_arena_zeroed(ctx, &self->arena, ctx->batch_rows * self->recipe->computed_size);
    if (!own->key_columns || !own->results || !own->computed) return TN_FAILED;
    return tn_row_decoder_init(ctx, &self->arena, &own->partials, &self->layout);
}

tn_status tn_grouping_init(tn_context *ctx, tn_grouping *grouping, const tn_recipe *recipe,
                           size_t memory, tn_estimate input, double expected_groups,
                           tn_aggregate_stats *stats) {
    const unsigned threads = ctx->limits.threads;
    *grouping = (tn_grouping){ctx,
                              recipe,
                              stats,
                              tn_max(memory, threads * MIN_MEMORY_PER_WORKER),
                              .expected_rows = input.is_guess ? INFINITY : input.rows,
                              .layout = tn_row_layout_of(recipe->partial, false)};
    grouping->workers = TN_NEW(ctx, &grouping->arena, tn_grouping_worker, threads);
    if (!grouping->workers) return TN_FAILED;
    for (unsigned i = 0; i < threads; i++) {
        tn_group_table_init(ctx, &grouping->workers[i].table, recipe, table_limit(grouping));
        tn_group_table_init(ctx, &grouping->workers[i].merged, recipe, table_limit(grouping));
    }
    begin_round(grouping, &grouping->first_round, 0, expected_groups);
    for (unsigned i = 0; i < threads; i++) TN_TRY(init_worker(grouping, &grouping->workers[i]));
    return TN_OK;
}

void tn_grouping_destroy(tn_grouping *grouping) {
    if (!grouping->workers) return;
    tn_context *ctx = grouping->ctx;
    end_round(grouping, &grouping->first_round);
    grouping->stats->peak_memory += grouping->store_peak;
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        tn_grouping_worker *own = &grouping->workers[i];
        grouping->stats->peak_memory += own->table.peak + own->merged.peak;
        tn_group_table_free(&own->table);
        tn_group_table_free(&own->merged);
        tn_key_encoder_free(ctx, &own->encoder);
        tn_buffer_free(ctx, &own->loaded);
    }
    tn_arena_free(ctx, &grouping->arena);
    grouping->workers = NULL;
}

/* Empties a worker's table, and sizes the next by how well this one reduced its rows. */
static tn_status flush(tn_grouping *self, tn_grouping_round *round, unsigned worker) {
    tn_grouping_worker *own = &self->workers[worker];
    TN_TRY(tn_partial_store_add(&round->store, worker, &own->table, &own->partials));
    if (own->most_groups == FEW_GROUPS)
        own->pause -= tn_min(own->pause, own->rows);
    else
        own->pause = own->rows < 2 * own->table.count ? PAUSE_FACTOR * own->rows : 0;
    size_t most_groups = own->pause ? FEW_GROUPS : TRIAL_GROUPS;
    restart(own, most_groups, tn_min(own->table.count, most_groups));
    return TN_OK;
}

/* Rows drawn at random from g groups have about rows^2 / 2g repeats, at first. */
static bool large_table_pays(const tn_grouping *self, const tn_grouping_worker *own) {
    const double rows = (double)own->rows, repeats = rows - (double)own->table.count + 1;
    const double groups = rows * rows / (2 * repeats) - rows / 3;
    return groups < (double)MOST_GROUPS * 2 / 3 &&
           groups * ROWS_FOR_A_GROUP * self->ctx->limits.threads < self->expected_rows;
}

static tn_status pre_aggregate(tn_grouping *self, tn_grouping_round *round, unsigned worker,
                               tn_feed feed) {
    tn_grouping_worker *own = &self->workers[worker];
    tn_group_table *table = &own->table;
    while (feed.taken < feed.batch->count) {
        if (own->most_groups == TRIAL_GROUPS && table->count >= TRIAL_GROUPS &&
            large_table_pays(self, own))
            own->most_groups = MOST_GROUPS;
        if (table->count >= own->most_groups || tn_group_table_is_full(table))
            TN_TRY(flush(self, round, worker));
        size_t before = feed.taken;
        TN_TRY(tn_group_table_take(table, &feed));
        own->rows += feed.taken - before;
    }
    return TN_OK;
}

tn_status tn_grouping_push(tn_grouping *grouping, unsigned worker, const tn_batch *batch,
                           size_t distinct) {
    const tn_recipe *recipe = grouping->recipe;
    tn_grouping_worker *own = &grouping->workers[worker];
    tn_batch keyed = {.count = batch->count, .columns = batch->columns};
    if (recipe->key.count) {
        for (size_t i = 0; i < recipe->key.count; i++)
            own->key_columns[i] = batch->columns[recipe->key_columns[i]];
        TN_TRY(tn_keys_encode(grouping->ctx, &own->encoder, recipe->key, own->key_columns,
                              batch->count, true));
        keyed.keys = &own->encoder.keys;
    }
    return pre_aggregate(grouping, &grouping->first_round, worker,
                         (tn_feed){&keyed, recipe->accumulators, distinct, 0});
}

static tn_feed feed_of_partials(const tn_grouping *self, const tn_batch *batch) {
    return (tn_feed){batch, self->recipe->mergers, TN_NO_INPUT, 0};
}

static tn_status emit_table(tn_grouping *self, tn_grouping_worker *own, const tn_group_table *table,
                            unsigned worker, tn_sink *sink) {
    tn_pile_cursor cursor = tn_pile_start(&table->groups);
    for (tn_batch batch; (batch = tn_group_table_export(table, &cursor, &own->partials)).count;) {
        TN_TRY(tn_recipe_finish(self->ctx, self->recipe, &batch, own->results, own->computed));
        TN_TRY(
            sink->push(sink, worker, &(tn_batch){.count = batch.count, .columns = own->results}));
    }
    return TN_OK;
}

/* A round's second step. */
typedef struct {
    tn_source source;
    tn_grouping *grouping;
    tn_grouping_round *round;
    size_t next_partition;
    atomic_uint next_table;
} merging;

static tn_status store_tables(void *argument, unsigned worker) {
    (void)worker;
    merging *self = argument;
    for (unsigned i; (i = self->next_table++) < self->grouping->ctx->limits.threads;) {
        tn_grouping_worker *own = &self->grouping->workers[i];
        TN_TRY(tn_partial_store_add(&self->round->store, i, &own->table, &own->partials));
        tn_group_table_clear(&own->table, 0);
    }
    return TN_OK;
}

static tn_status claim_partition(tn_source *source, unsigned worker, bool *claimed) {
    merging *self = (merging *)source;
    const tn_row_store *store = &self->round->store.rows;
    while (!*claimed && self->next_partition < store->settings.partition_count) {
        self->grouping->workers[worker].partition = self->next_partition;
        *claimed = store->partitions[self->next_partition++].rows > 0;
    }
    return TN_OK;
}

/* TN_STOP if the groups are too many for the table. */
static tn_status merge_block(tn_grouping *self, tn_grouping_worker *own, const tn_block *block) {
    for (tn_row *row = tn_block_first_row(block), *end = tn_block_end(block); row < end;) {
        tn_row *rows[TN_BATCH_ROWS];
        size_t count = 0;
        for (; row < end && count < self->ctx->batch_rows; row = tn_row_after(row)) {
            tn_row_prefetch((const void *)((uintptr_t)row + READ_AHEAD));
            rows[count++] = row;
        }
        tn_batch batch = tn_rows_decode(&own->partials, rows, count, TN_DECODE_KEYS);
        for (tn_feed feed = feed_of_partials(self, &batch); feed.taken < count;) {
            if (tn_group_table_is_full(&own->table) && tn_group_table_can_split(&own->table))
                return TN_STOP;
            TN_TRY(tn_group_table_take(&own->table, &feed));
        }
    }
    return TN_OK;
}

static tn_status merge_partition(tn_grouping *self, tn_grouping_worker *own, tn_row_store *store) {
    size_t rows = store->partitions[own->partition].rows;
    tn_group_table_clear(&own->table, tn_min(rows, TRIAL_GROUPS));
    for (tn_block_cursor cursor = tn_blocks_of(store, own->partition);
         !tn_block_cursor_is_done(&cursor);) {
        tn_block_ref ref;
        TN_TRY(tn_block_cursor_next(&cursor, &ref));
        TN_TRY(tn_buffer_reserve(self->ctx, &own->loaded, tn_block_room(ref)));
        char *room = own->loaded.data;
        const tn_block *block;
        TN_TRY(tn_block_load(store, ref, &room, &block));
        TN_TRY(merge_block(self, own, block));
    }
    return TN_OK;
}

static tn_status produce_partition(tn_source *source, unsigned worker, tn_sink *sink) {
    merging *self = (merging *)source;
    tn_grouping_worker *own = &self->grouping->workers[worker];
    tn_status status = merge_partition(self->grouping, own, &self->round->store.rows);
    if (status == TN_OK) return emit_table(self->grouping, own, &own->table, worker, sink);
    self->round->is_put_off[own->partition] = true;
    return status == TN_STOP ? TN_OK : status;
}

/* Few workers are used on rows so long that each one's copies of them count. */
static size_t merging_workers(const tn_grouping *self, const tn_row_store *store) {
    size_t largest = 1, count = store->settings.partition_count;
    for (size_t i = 0; i < count; i++)
        largest = tn_max(largest, store->partitions[i].largest_block);
    return tn_clamp(self->memory / 16 / largest, 1, count);
}

static tn_status finish_round(tn_grouping *self, tn_grouping_round *round, tn_sink *sink);

typedef struct {
    tn_sink sink;
    tn_grouping *grouping;
    tn_grouping_round round;
} regrouping;

static tn_status push_partials(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    regrouping *self = (regrouping *)sink;
    return pre_aggregate(self->grouping, &self->round, worker,
                         feed_of_partials(self->grouping, batch));
}

static tn_status regroup(tn_grouping *self, tn_grouping_round *parent, size_t partition,
                         tn_sink *sink) {
    regrouping next = {.sink = {.push = push_partials}, .grouping = self};
    begin_round(self, &next.round, parent->store.level + 1,
                (double)parent->store.rows.partitions[partition].rows);
    tn_block_cursor cursor = tn_blocks_of(&parent->store.rows, partition);
    tn_store_reader reader = tn_store_reader_of(&cursor, self->memory);
    tn_status status = reader.op.run(&reader.op, &next.sink);
    if (status == TN_OK) status = finish_round(self, &next.round, sink);
    end_round(self, &next.round);
    return status;
}

/* Later rounds need all of the memory. */
static tn_status regroup_put_off(tn_grouping *self, tn_grouping_round *round, tn_sink *sink) {
    tn_row_store *store = &round->store.rows;
    for (size_t i = 0; i < store->settings.partition_count; i++)
        if (round->is_put_off[i] && !store->partitions[i].spilled)
            TN_TRY(tn_store_spill_all(store));
    tn_partial_store_free_memory(&round->store);
    for (size_t i = 0; i < store->settings.partition_count; i++)
        if (round->is_put_off[i]) TN_TRY(regroup(self, round, i, sink));
    return TN_OK;
}

/* A table that has every group needs no merging. */
static tn_status emit_only_table(tn_grouping *self, tn_grouping_worker *own, tn_sink *sink) {
    if (!own->table.count && self->recipe->key.count) return TN_OK;
    if (!own->table.count) TN_TRY(tn_group_table_add_empty(&own->table));
    tn_sink_begin(sink, 0);
    tn_status status = emit_table(self, own, &own->table, 0, sink), ended = tn_sink_end(sink, 0);
    return status == TN_FAILED || ended == TN_OK ? status : ended;
}

/* The second step for tables that never filled, and leave most of the memory free: their groups are
 * listed by partition, and merged from where they are. A worker's list is in `loaded`, after where
 * its partitions end. */
typedef struct {
    tn_source source;
    tn_grouping *grouping;
    tn_partitioner partitioner;
    size_t next_partition;
    atomic_uint next_table;
} merging_in_place;

static size_t *ends_of(const tn_grouping_worker *own) { return (size_t *)own->loaded.data; }

static char **listed_of(const merging_in_place *self, const tn_grouping_worker *own) {
    return (char **)(ends_of(own) + self->partitioner.count);
}

static tn_status list_tables(void *argument, unsigned worker) {
    (void)worker;
    merging_in_place *self = argument;
    tn_context *ctx = self->grouping->ctx;
    for (unsigned i; (i = self->next_table++) < ctx->limits.threads;) {
        tn_grouping_worker *own = &self->grouping->workers[i];
        TN_TRY(tn_buffer_reserve(ctx, &own->loaded,
                                 self->partitioner.count * sizeof(size_t) +
                                     own->table.count * sizeof(char *)));
        tn_group_table_list(&own->table, self->partitioner, listed_of(self, own), ends_of(own));
    }
    return TN_OK;
}

static tn_status claim_listed(tn_source *source, unsigned worker, bool *claimed) {
    merging_in_place *self = (merging_in_place *)source;
    self->grouping->workers[worker].partition = self->next_partition;
    *claimed = self->next_partition++ < self->partitioner.count;
    return TN_OK;
}

static tn_status produce_listed(tn_source *source, unsigned worker, tn_sink *sink) {
    const merging_in_place *self = (merging_in_place *)source;
    tn_grouping *grouping = self->grouping;
    tn_grouping_worker *own = &grouping->workers[worker];
    const size_t partition = own->partition, batch_rows = grouping->ctx->batch_rows;
    tn_group_table_clear(&own->merged, own->merged.count);
    for (unsigned i = 0; i < grouping->ctx->limits.threads; i++) {
        const size_t *ends = ends_of(&grouping->workers[i]);
        for (size_t at = partition ? ends[partition - 1] : 0; at < ends[partition];
             at += batch_rows) {
            char *const *groups = listed_of(self, &grouping->workers[i]) + at;
            const size_t count = tn_min(batch_rows, ends[partition] - at);
            tn_groups_prefetch(groups, count);
            const tn_batch batch =
                tn_groups_export(grouping->recipe, groups, count, &own->partials);
            for (tn_feed feed = feed_of_partials(grouping, &batch); feed.taken < count;)
                TN_TRY(tn_group_table_take(&own->merged, &feed));
        }
    }
    return emit_table(grouping, own, &own->merged, worker, sink);
}

static tn_status merge_in_place(tn_grouping *self, unsigned level, size_t groups, tn_sink *sink) {
    const size_t count = tn_cached_partitions((double)groups);
    merging_in_place step = {{.claim = claim_listed, .produce = produce_listed, .workers = count},
                             self,
                             .partitioner = tn_partitioner_for(self->ctx, level, count)};
    TN_TRY(tn_parallel(self->ctx, 1 + groups / FEW_GROUPS, list_tables, &step));
    tn_status status = tn_pump(self->ctx, &step.source, sink);
    for (unsigned i = 0; i < self->ctx->limits.threads; i++)
        tn_group_table_free(&self->workers[i].merged);
    return status;
}

static tn_status finish_round(tn_grouping *self, tn_grouping_round *round, tn_sink *sink) {
    tn_context *ctx = self->ctx;
    tn_grouping_worker *largest = self->workers;
    size_t groups = 0, bytes = 0;
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        groups += self->workers[i].table.count;
        bytes += tn_group_table_bytes(&self->workers[i].table);
        if (self->workers[i].table.count > largest->table.count) largest = &self->workers[i];
    }
    if (!round->store.is_open) {
        if (groups == largest->table.count) return emit_only_table(self, largest, sink);
        if (bytes < table_limit(self) / IN_PLACE_SHARE)
            return merge_in_place(self, round->store.level, groups, sink);
        TN_TRY(tn_partial_store_open(&round->store, &largest->table, (double)groups));
    }
    merging step = {{.claim = claim_partition, .produce = produce_partition}, self, .round = round};
    TN_TRY(tn_parallel(ctx, 1 + groups / FEW_GROUPS, store_tables, &step));
    TN_TRY(tn_store_finish(&round->store.rows));
    step.source.workers = merging_workers(self, &round->store.rows);
    TN_TRY(tn_pump(ctx, &step.source, sink));
    return regroup_put_off(self, round, sink);
}

tn_status tn_grouping_emit(tn_grouping *grouping, tn_sink *sink) {
    tn_progress_enter(&grouping->ctx->progress, "grouping");
    return finish_round(grouping, &grouping->first_round, sink);
}
