#include "exec/sort/sorter.h"

#include "base/estimated_size.h"
#include "exec/sort/radix.h"
#include "exec/sort/sample.h"
#include "exec/sort/sizing.h"

/* Each partition but the first takes a key from the sample, and a copy of it. */
static size_t most_partitions(const tn_sort_settings *settings) {
    if (settings->quantile) return TN_MAX_PARTITIONS;
    size_t longest = 1;
    for (size_t i = 0; i < settings->sample.count; i++)
        longest = tn_max(longest, settings->sample.keys[i].bytes.size);
    return tn_clamp(settings->memory / 8 / longest, 2, settings->sample.count);
}

tn_status tn_sorter_init(tn_context *ctx, tn_sorter *sorter, tn_sort_settings settings) {
    double row_size = (double)settings.layout->fixed_size + settings.width,
           bytes = settings.rows * row_size;
    tn_store_shape shape =
        tn_sort_shape_for(ctx, (tn_sort_size){settings.rows, row_size, settings.memory,
                                              settings.drain_memory, most_partitions(&settings)});
    *sorter = (tn_sorter){
        .stats = settings.stats,
        .pool = tn_block_pool_of(ctx, shape.block_size, tn_estimated_size(bytes), settings.memory),
        .by_bytes = settings.by_bytes,
        .extras = settings.extras,
    };
    TN_TRY(tn_store_init(ctx, &sorter->store,
                         (tn_store_settings){.layout = settings.layout,
                                             .pool = &sorter->pool,
                                             .partition_count = shape.partitions,
                                             .limit = settings.memory,
                                             .traffic = &settings.stats->traffic}));
    if (settings.quantile)
        return tn_bounds_by_quantile(ctx, &sorter->bounds, shape.partitions, settings.quantile,
                                     settings.argument);
    return tn_bounds_by_sample(ctx, &sorter->bounds, shape.partitions, settings.sample,
                               settings.by_bytes);
}

void tn_sorter_destroy(tn_sorter *sorter) {
    if (!sorter->store.ctx) return;
    tn_bounds_free(sorter->store.ctx, &sorter->bounds);
    tn_store_destroy(&sorter->store);
    tn_block_pool_empty(&sorter->pool);
}

tn_status tn_sorter_add_selected(tn_sorter *sorter, unsigned worker, const tn_batch *batch,
                                 const tn_selection *selection) {
    uint16_t partitions[TN_BATCH_ROWS] = {0};
    tn_batch stored = *batch;
    tn_keys keys;
    if (sorter->by_bytes) {
        tn_bounds_place_bytes(&sorter->bounds, batch, partitions, &keys);
        stored.keys = &keys;
    } else {
        tn_bounds_place_numbers(&sorter->bounds, batch, partitions);
    }
    return tn_store_add(&sorter->store, worker, &stored, selection, partitions);
}

tn_status tn_sorter_add(tn_sorter *sorter, unsigned worker, const tn_batch *batch) {
    tn_selection all;
    tn_select_all(&all, batch->count);
    return tn_sorter_add_selected(sorter, worker, batch, &all);
}

tn_status tn_sorter_add_led(tn_sorter *sorter, unsigned worker, const uint64_t *leading,
                            tn_batch batch) {
    static const uint64_t zeros[TN_BATCH_ROWS];
    tn_keys keys;
    keys.bytes = NULL;
    memcpy(keys.hashes, leading, batch.count * sizeof *leading);
    memset(keys.classes, 0, batch.count);
    batch.keys = &keys;
    if (!batch.positions && sorter->store.settings.layout->has_position) batch.positions = zeros;
    return tn_sorter_add(sorter, worker, &batch);
}

static void note_memory(const tn_sorter *sorter, size_t bytes) {
    sorter->stats->peak_memory = tn_max(sorter->stats->peak_memory, sorter->memory_above + bytes);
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
    unsigned extras;
    uint64_t *last_leading;
    size_t next, end;
    size_t room; /* what the largest of the partitions takes */
    draining_worker *workers;
} draining;

static size_t room_to_sort(const tn_partition *partition) {
    size_t loaded = partition->bytes + partition->blocks_written * _Alignof(tn_block);
    return partition->rows * TN_ENTRY_BYTES + (partition->spilled ? loaded : 0);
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
    tn_block_cursor cursor = tn_blocks_of(store, partition);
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

static size_t keep_firsts(tn_sort_entry *entries, size_t count, uint64_t *last_leading) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        entries[kept] = entries[i];
        kept += entries[i].row->hash != *last_leading;
        *last_leading = entries[i].row->hash;
    }
    return kept;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    draining *self = (draining *)source;
    draining_worker *own = &self->workers[worker];
    tn_context *ctx = self->store->ctx;
    size_t count = self->store->partitions[own->partition].rows;
    TN_TRY(tn_buffer_reserve(ctx, &own->room, self->room));
    tn_sort_entry *entries = (tn_sort_entry *)own->room.data;
    TN_TRY(list_rows(self->store, own->partition, entries, (char *)(entries + 2 * count)));
    tn_radix_sort(self->store->settings.layout, entries, entries + count, count);
    if (self->last_leading) count = keep_firsts(entries, count, self->last_leading);

    for (size_t done = 0; done < count; done += ctx->batch_rows) {
        tn_row *rows[TN_BATCH_ROWS];
        size_t size = tn_min(ctx->batch_rows, count - done);
        for (size_t i = 0; i < size; i++) tn_row_prefetch(rows[i] = entries[done + i].row);
        tn_batch batch = tn_rows_decode(&own->decoder, rows, size, self->extras);
        TN_TRY(sink->push(sink, worker, &batch));
    }
    return TN_OK;
}

static tn_status drain_partitions(tn_sorter *sorter, size_t first, size_t end, size_t memory,
                                  tn_sink *sink) {
    tn_row_store *store = &sorter->store;
    tn_context *ctx = store->ctx;
    draining self = {{.claim = claim, .produce = produce},
                     store,
                     sorter->extras,
                     sorter->last_leading,
                     .next = first,
                     .end = end};
    size_t bytes = 0;
    for (size_t i = first; i < end; i++) {
        self.room = tn_max(self.room, room_to_sort(&store->partitions[i]));
        bytes += store->partitions[i].bytes;
    }
    if (!self.room) return TN_OK;
    size_t workers = tn_min(tn_min(end - first, memory / self.room), bytes / (16 * TN_KIB));
    self.source.workers = workers =
        tn_clamp(workers, 1, self.last_leading || sorter->is_serial ? 1 : ctx->limits.threads);
    note_memory(sorter, tn_store_footprint(store) + workers * self.room);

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

/* Distributing a partition that is too large. */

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
    double rows = (double)partition->rows;
    tn_sort_settings settings = {
        .layout = store->settings.layout,
        .memory = memory / 4 * 3,
        .drain_memory = memory,
        .rows = rows,
        .width = (double)partition->bytes / rows - (double)store->settings.layout->fixed_size,
        .by_bytes = sorter->by_bytes,
        .extras = sorter->extras,
        .stats = sorter->stats,
    };
    tn_arena arena = {0};
    tn_status status =
        tn_sample_partition(store, index, sorter->by_bytes, memory / 4, &arena, &settings.sample);
    if (status == TN_OK) status = tn_sorter_init(store->ctx, finer, settings);
    finer->last_leading = sorter->last_leading;
    finer->is_serial = sorter->is_serial;
    finer->memory_above = sorter->memory_above + tn_store_footprint(store);
    tn_arena_free(store->ctx, &arena);
    return status;
}

static tn_status drain(tn_sorter *sorter, size_t memory, tn_sink *sink);

static tn_status drain_by_splitting(tn_sorter *sorter, size_t index, size_t memory, tn_sink *sink) {
    splitting finer = {.sink = {.push = split}};
    tn_block_cursor cursor = tn_blocks_of(&sorter->store, index);
    tn_store_reader reader = tn_store_reader_of(&cursor, memory);
    tn_status status = prepare_split(sorter, index, memory, &finer.sorter);
    if (status == TN_OK) status = reader.op.run(&reader.op, &finer.sink);
    if (status == TN_OK) status = drain(&finer.sorter, memory, sink);
    tn_sorter_destroy(&finer.sorter);
    return status;
}

static bool fits(const tn_row_store *store, size_t partition, size_t memory) {
    const tn_partition *about = &store->partitions[partition];
    size_t share = memory / tn_sorting_workers(store->ctx);
    return about->blocks_written + about->blocks_held <= 1 ||
           (room_to_sort(about) <= share && about->rows <= UINT32_MAX);
}

static uint64_t rows_in(const tn_row_store *store) {
    uint64_t rows = 0;
    for (size_t i = 0; i < store->settings.partition_count; i++) rows += store->partitions[i].rows;
    return rows;
}

/* The first rows of a sorted input are no sample of the rest, which then lands in one partition.
 * That is split to keep all workers busy, if it can be done in memory. */
static bool is_lopsided(const tn_sorter *sorter, size_t index, uint64_t all_rows, size_t memory) {
    const tn_partition *partition = &sorter->store.partitions[index];
    size_t size = partition->bytes + partition->rows * TN_ENTRY_BYTES;
    return sorter->by_bytes && partition->blocks_written + partition->blocks_held > 1 &&
           partition->rows > all_rows / 2 / sorter->store.ctx->limits.threads &&
           size > 2 * TN_CACHED_SORT && partition->bytes <= memory / 2;
}

static tn_status drain(tn_sorter *sorter, size_t memory, tn_sink *sink) {
    tn_row_store *store = &sorter->store;
    const size_t count = store->settings.partition_count;
    tn_bounds_free(store->ctx, &sorter->bounds);
    TN_TRY(tn_store_finish(store));
    note_memory(sorter, store->peak);

    const uint64_t rows = rows_in(store);
    size_t room = memory - tn_min(memory, tn_store_footprint(store));
    bool all_fit = true;
    for (size_t i = 0; i < count; i++)
        all_fit &= fits(store, i, room) || is_lopsided(sorter, i, rows, room);
    if (!all_fit) {
        TN_TRY(tn_store_spill_all(store));
        tn_block_pool_empty(&sorter->pool);
        room = memory;
    }
    for (size_t first = 0, end; first < count; first = end + 1) {
        end = first;
        while (end < count && fits(store, end, room) && !is_lopsided(sorter, end, rows, room))
            end++;
        TN_TRY(drain_partitions(sorter, first, end, room, sink));
        if (end < count) TN_TRY(drain_by_splitting(sorter, end, room, sink));
    }
    return TN_OK;
}

tn_status tn_sorter_drain(tn_sorter *sorter, size_t memory, tn_sink *sink) {
    tn_progress_enter(&sorter->store.ctx->progress, "sorting");
    tn_status status = drain(sorter, memory, sink);
    sorter->stats->rows += rows_in(&sorter->store);
    return status;
}
