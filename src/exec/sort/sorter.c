#include "exec/sort/sorter.h"

#include "exec/sort/radix.h"

#include <stdlib.h>

#define CACHED_PARTITION (2 * TN_MIB)
#define ENTRY_BYTES (2 * sizeof(tn_sort_entry))
#define SAMPLES 4096

/* A partition is split until this many fit in memory together. */
static size_t sorting_workers(const tn_context *ctx) { return tn_min(ctx->limits.threads, 4); }

tn_status tn_sorter_init(tn_context *ctx, tn_sorter *sorter, tn_sort_settings settings) {
    double row_size = (double)settings.layout->fixed_size + settings.width;
    double bytes = settings.rows * row_size, to_sort = bytes + settings.rows * ENTRY_BYTES;
    double share = (double)settings.drain_memory / (double)sorting_workers(ctx);
    tn_store_shape shape = tn_store_shape_for(ctx, settings.memory / 4 * 3,
                                              (tn_store_wishes){
                                                  .needed = (size_t)(1.25 * to_sort / share) + 2,
                                                  .wanted = (size_t)to_sort / CACHED_PARTITION,
                                                  .bytes = bytes,
                                                  .row_size = row_size,
                                              });
    *sorter = (tn_sorter){
        .stats = settings.stats,
        .pool = tn_block_pool_of(ctx, shape.block_size, (size_t)bytes, settings.memory),
        .bound_count = tn_power_of_two_below(2 * shape.partitions - 1),
    };
    TN_TRY(tn_store_init(ctx, &sorter->store,
                         (tn_store_settings){.layout = settings.layout,
                                             .pool = &sorter->pool,
                                             .partition_count = shape.partitions,
                                             .limit = settings.memory,
                                             .traffic = &settings.stats->traffic}));
    sorter->bounds = TN_NEW(ctx, &sorter->store.arena, tn_sort_key, sorter->bound_count);
    if (!sorter->bounds) return TN_FAILED;
    for (size_t i = 1; i < sorter->bound_count; i++)
        sorter->bounds[i] =
            i < shape.partitions
                ? settings.quantile(settings.argument, (double)i / (double)shape.partitions)
                : ~(tn_sort_key)0;
    return TN_OK;
}

void tn_sorter_destroy(tn_sorter *sorter) {
    if (!sorter->store.ctx) return;
    tn_store_destroy(&sorter->store);
    tn_block_pool_empty(&sorter->pool);
}

tn_status tn_sorter_add(tn_sorter *sorter, unsigned worker, const tn_batch *batch) {
    const tn_sort_key *bounds = sorter->bounds;
    const size_t count = batch->count;
    tn_sort_key keys[TN_BATCH_ROWS];
    uint16_t partitions[TN_BATCH_ROWS] = {0};
    for (size_t row = 0; row < count; row++)
        keys[row] =
            tn_sort_key_of(batch->keys->hashes[row], batch->positions ? batch->positions[row] : 0);
    /* A binary search for all rows at once, so that no step waits for the one before. */
    for (size_t step = sorter->bound_count / 2; step > 0; step /= 2)
        for (size_t row = 0; row < count; row++)
            partitions[row] += step & (0 - (size_t)(keys[row] >= bounds[partitions[row] + step]));
    tn_selection all;
    tn_select_all(&all, count);
    return tn_store_add(&sorter->store, worker, batch, &all, partitions);
}

/* Passing on partitions that fit in memory. */

typedef struct {
    _Alignas(TN_CACHE_LINE) size_t partition;
    tn_buffer room;
    tn_row_decoder decoder;
} draining_worker;

typedef struct {
    tn_source source;
    tn_row_store *store;
    size_t next, end;
    size_t room; /* what the largest of the partitions takes */
    draining_worker *workers;
} draining;

static size_t room_to_sort(const tn_partition *partition) {
    size_t loaded = partition->bytes + partition->blocks_written * _Alignof(tn_block);
    return partition->rows * ENTRY_BYTES + (partition->spilled ? loaded : 0);
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    draining *self = (draining *)source;
    while (self->next < self->end && !self->store->partitions[self->next].rows) self->next++;
    *claimed = self->next < self->end;
    self->workers[worker].partition = self->next;
    self->next += *claimed;
    return TN_OK;
}

static tn_status list_rows(tn_row_store *store, size_t partition, tn_sort_entry *entry,
                           char *room) {
    tn_block_cursor cursor =
        tn_block_cursor_of(store, partition, partition + 1, store->partitions[partition].spilled);
    while (!tn_block_cursor_is_done(&cursor)) {
        tn_block_ref ref;
        const tn_block *block;
        TN_TRY(tn_block_cursor_next(&cursor, &ref));
        TN_TRY(tn_block_load(store, ref, &room, &block));
        for (tn_row *row = tn_block_first_row(block), *end = tn_block_end(block); row < end;
             row = tn_row_after(row)) {
            __builtin_prefetch((char *)row + 16 * TN_CACHE_LINE);
            *entry++ = (tn_sort_entry){row->hash, row};
        }
    }
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    draining *self = (draining *)source;
    draining_worker *own = &self->workers[worker];
    tn_context *ctx = self->store->ctx;
    size_t count = self->store->partitions[own->partition].rows;
    TN_TRY(tn_buffer_reserve(ctx, &own->room, self->room));
    tn_sort_entry *entries = (tn_sort_entry *)own->room.data;
    TN_TRY(list_rows(self->store, own->partition, entries, (char *)(entries + 2 * count)));
    tn_radix_sort(entries, entries + count, count);

    for (size_t done = 0; done < count; done += ctx->batch_rows) {
        tn_row *rows[TN_BATCH_ROWS];
        size_t size = tn_min(ctx->batch_rows, count - done);
        for (size_t i = 0; i < size; i++) tn_row_prefetch(rows[i] = entries[done + i].row);
        tn_batch batch = tn_rows_decode(&own->decoder, rows, size, 0);
        TN_TRY(sink->push(sink, worker, &batch));
    }
    return TN_OK;
}

static tn_status drain_partitions(tn_sorter *sorter, size_t first, size_t end, size_t memory,
                                  tn_sink *sink) {
    tn_row_store *store = &sorter->store;
    tn_context *ctx = store->ctx;
    draining self = {{.claim = claim, .produce = produce}, store, .next = first, .end = end};
    size_t bytes = 0;
    for (size_t i = first; i < end; i++) {
        self.room = tn_max(self.room, room_to_sort(&store->partitions[i]));
        bytes += store->partitions[i].bytes;
    }
    if (!self.room) return TN_OK;
    size_t workers = tn_min(tn_min(end - first, memory / self.room), bytes / (16 * TN_KIB));
    self.source.workers = workers = tn_clamp(workers, 1, ctx->limits.threads);
    sorter->stats->peak_memory =
        tn_max(sorter->stats->peak_memory, tn_store_footprint(store) + workers * self.room);

    tn_arena arena = {0};
    self.workers = TN_NEW(ctx, &arena, draining_worker, workers);
    if (!self.workers) return TN_FAILED;
    tn_status status = TN_OK;
    for (size_t i = 0; status == TN_OK && i < workers; i++)
        status = tn_row_decoder_init(ctx, &arena, &self.workers[i].decoder, store->settings.layout);
    if (status == TN_OK) status = tn_pump(ctx, &self.source, sink);
    for (size_t i = 0; i < workers; i++) tn_buffer_free(ctx, &self.workers[i].room);
    tn_arena_free(ctx, &arena);
    return status;
}

/* Distributing a partition that does not fit. */

typedef struct {
    size_t count;
    tn_sort_key keys[SAMPLES + 2];
} sampling;

/* Takes the first keys of blocks, spread evenly by bytes, and of two blocks at least. */
static tn_status sample(tn_row_store *store, size_t partition, sampling *samples) {
    tn_block_cursor cursor = tn_block_cursor_of(store, partition, partition + 1, true);
    size_t step = store->partitions[partition].bytes / SAMPLES + 1, passed = 0;
    for (samples->count = 0; !tn_block_cursor_is_done(&cursor);) {
        tn_block_ref ref;
        TN_TRY(tn_block_cursor_next(&cursor, &ref));
        passed += ref.extent.size;
        if (passed < step && samples->count >= 2) continue;
        passed = 0;
        _Alignas(tn_block) char start[sizeof(tn_block) + sizeof(tn_row) + sizeof(uint64_t)];
        TN_TRY(tn_block_peek(store, ref, start, tn_min(sizeof start, ref.extent.size)));
        const tn_row *row = tn_block_first_row((const tn_block *)start);
        samples->keys[samples->count++] = tn_sort_key_of(
            row->hash, store->settings.layout->has_position ? tn_row_position(row) : 0);
    }
    return TN_OK;
}

static int compare_keys(const void *a, const void *b) {
    tn_sort_key first = *(const tn_sort_key *)a, second = *(const tn_sort_key *)b;
    return (first > second) - (first < second);
}

/* Never the least sample, so that every partition has fewer rows than the one being split. */
static tn_sort_key sampled_quantile(const void *argument, double fraction) {
    const sampling *self = argument;
    return self->keys[tn_clamp((size_t)(fraction * (double)self->count), 1, self->count - 1)];
}

typedef struct {
    tn_sink sink;
    tn_sorter sorter;
} splitting;

static tn_status split(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    return tn_sorter_add(&((splitting *)sink)->sorter, worker, batch);
}

static tn_status prepare_split(tn_sorter *sorter, size_t index, size_t memory, tn_sorter *finer) {
    tn_row_store *store = &sorter->store;
    const tn_partition *partition = &store->partitions[index];
    tn_buffer buffer = {0};
    TN_TRY(tn_buffer_reserve(store->ctx, &buffer, sizeof(sampling)));
    sampling *samples = (sampling *)buffer.data;
    tn_status status = sample(store, index, samples);
    if (status == TN_OK) {
        qsort(samples->keys, samples->count, sizeof *samples->keys, compare_keys);
        double rows = (double)partition->rows;
        tn_sort_settings settings = {
            .layout = store->settings.layout,
            .memory = memory / 4 * 3,
            .drain_memory = memory,
            .rows = rows,
            .width = (double)partition->bytes / rows - (double)store->settings.layout->fixed_size,
            .quantile = sampled_quantile,
            .argument = samples,
            .stats = sorter->stats,
        };
        status = tn_sorter_init(store->ctx, finer, settings);
    }
    tn_buffer_free(store->ctx, &buffer);
    return status;
}

static tn_status drain(tn_sorter *sorter, size_t memory, tn_sink *sink);

static tn_status drain_by_splitting(tn_sorter *sorter, size_t index, size_t memory, tn_sink *sink) {
    splitting finer = {.sink = {.push = split}};
    tn_block_cursor cursor = tn_block_cursor_of(&sorter->store, index, index + 1, true);
    tn_store_reader reader = tn_store_reader_of(&cursor, memory);
    tn_status status = prepare_split(sorter, index, memory, &finer.sorter);
    if (status == TN_OK) status = reader.op.run(&reader.op, &finer.sink);
    if (status == TN_OK) status = drain(&finer.sorter, memory, sink);
    tn_sorter_destroy(&finer.sorter);
    return status;
}

static bool fits(const tn_row_store *store, size_t partition, size_t memory) {
    const tn_partition *about = &store->partitions[partition];
    size_t share = memory / sorting_workers(store->ctx);
    return about->blocks_written + about->blocks_held <= 1 ||
           (room_to_sort(about) <= share && about->rows <= UINT32_MAX);
}

static tn_status drain(tn_sorter *sorter, size_t memory, tn_sink *sink) {
    tn_row_store *store = &sorter->store;
    const size_t count = store->settings.partition_count;
    TN_TRY(tn_store_finish(store));
    sorter->stats->peak_memory = tn_max(sorter->stats->peak_memory, store->peak);

    size_t free_memory = memory - tn_min(memory, tn_store_footprint(store));
    bool all_fit = true;
    for (size_t i = 0; i < count; i++) all_fit &= fits(store, i, free_memory);
    if (all_fit) return drain_partitions(sorter, 0, count, free_memory, sink);

    TN_TRY(tn_store_spill_all(store));
    tn_block_pool_empty(&sorter->pool);
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && fits(store, end, memory);) end++;
        TN_TRY(drain_partitions(sorter, first, end, memory, sink));
        if (end < count) TN_TRY(drain_by_splitting(sorter, end, memory, sink));
    }
    return TN_OK;
}

tn_status tn_sorter_drain(tn_sorter *sorter, size_t memory, tn_sink *sink) {
    tn_status status = drain(sorter, memory, sink);
    for (size_t i = 0; i < sorter->store.settings.partition_count; i++)
        sorter->stats->rows += sorter->store.partitions[i].rows;
    return status;
}
