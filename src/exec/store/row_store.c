#include "exec/store/row_store.h"

#include "base/estimated_size.h"

#define MIN_BLOCK TN_KIB
#define SMALL_BLOCK (8 * TN_KIB) /* below this, the cost of a write is mostly the call */
#define GOOD_BLOCK (32 * TN_KIB)
#define MAX_BLOCK (64 * TN_KIB)
#define LONGEST_STRETCH (128 * TN_KIB)

tn_store_shape tn_store_shape_for(const tn_context *ctx, size_t open_bytes,
                                  tn_store_wishes wishes) {
    size_t per_worker = open_bytes / ctx->limits.threads;
    size_t least = tn_clamp(16 * (size_t)wishes.row_size, SMALL_BLOCK, MAX_BLOCK);
    least = tn_max(tn_power_of_two_below(tn_min(least, per_worker / 8)), MIN_BLOCK);
    size_t partitions = tn_max(tn_min(wishes.needed, tn_max(per_worker / least, 2)),
                               tn_min(wishes.wanted, per_worker / tn_max(least, GOOD_BLOCK)));
    partitions = tn_clamp(partitions, 1, TN_MAX_PARTITIONS);
    per_worker = tn_min(per_worker, tn_estimated_size(wishes.bytes) / 8 / ctx->limits.threads);
    return (tn_store_shape){
        partitions, tn_clamp(tn_power_of_two_below(per_worker / partitions), least, MAX_BLOCK)};
}

tn_block_use tn_block_use_of(size_t block_size, double row_size) {
    const size_t row = tn_max((size_t)row_size, 1), room = block_size - sizeof(tn_block) - TN_SLACK;
    const size_t rows = row > room ? row : room / row * row, size = sizeof(tn_block) + rows;
    const size_t on_disk = tn_round_up(size, tn_min(block_size, TN_PAGE));
    return (tn_block_use){(double)rows / (double)tn_max(on_disk, block_size),
                          (double)(size + on_disk) / 2 / (double)rows};
}

static size_t files_used(const tn_context *ctx) {
    return tn_min(ctx->limits.threads, TN_STORE_FILES);
}

/* The stretches of all files take a small share of the memory. */
static size_t stretch_for(const tn_context *ctx, tn_store_settings settings) {
    const size_t stretch =
        tn_min(tn_power_of_two_below(settings.limit / 16 / files_used(ctx)), LONGEST_STRETCH);
    return !settings.is_tape && stretch >= tn_max(4 * settings.pool->block_size, MAX_BLOCK)
               ? stretch
               : 0;
}

tn_status tn_store_init(tn_context *ctx, tn_row_store *store, tn_store_settings settings) {
    *store = (tn_row_store){
        .ctx = ctx,
        .settings = settings,
        .lanes_per_worker = settings.partition_count + 1, /* workers share no cache line */
        .stretch = stretch_for(ctx, settings),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < TN_STORE_FILES; i++) store->files[i] = (tn_spill_file)TN_SPILL_FILE_INIT;
    store->partitions = TN_NEW(ctx, &store->arena, tn_partition, settings.partition_count);
    store->lanes =
        TN_NEW(ctx, &store->arena, tn_lane, ctx->limits.threads * store->lanes_per_worker);
    return store->partitions && store->lanes ? TN_OK : TN_FAILED;
}

size_t tn_store_footprint(const tn_row_store *store) {
    return store->settings.pool->bytes + store->long_row_bytes +
           store->resident_rows * store->settings.row_overhead;
}

static void release_block(tn_row_store *store, tn_block *block) {
    if (!block->own_capacity) {
        tn_block_pool_give(store->settings.pool, block);
        return;
    }
    store->long_row_bytes -= block->own_capacity;
    tn_buffer_free(store->ctx, &(tn_buffer){(char *)block, block->own_capacity});
}

size_t tn_store_size_on_disk(const tn_row_store *store, size_t size) {
    return tn_round_up(size, tn_min(store->settings.pool->block_size, TN_PAGE));
}

static tn_status write_block(tn_row_store *store, unsigned worker, size_t partition,
                             tn_block *block) {
    const tn_store_settings *settings = &store->settings;
    if (settings->on_spill) TN_TRY(settings->on_spill(settings->observer, partition, block));
    tn_lane *lane = tn_store_lane(store, worker, partition);
    size_t size = tn_store_size_on_disk(store, block->size);
    block->previous = lane->newest;
    lane->newest.size = block->size;
    settings->traffic->written += size;
    tn_spill_file *file = &store->files[worker % TN_STORE_FILES];
    return store->stretch ? tn_spill_gather(store->ctx, file, (tn_text){(char *)block, size},
                                            store->stretch, &lane->newest.offset)
                          : tn_spill_append(store->ctx, file, block, size, &lane->newest.offset);
}

static tn_status flush_files(tn_row_store *store) {
    for (size_t i = 0; i < TN_STORE_FILES; i++)
        TN_TRY(tn_spill_flush(store->ctx, &store->files[i]));
    return TN_OK;
}

/* Takes the partition's full blocks out of memory, and with `keep` writes them first. */
static tn_status unload(tn_row_store *store, size_t index, bool keep) {
    for (unsigned worker = 0; worker < store->ctx->limits.threads; worker++) {
        tn_lane *lane = tn_store_lane(store, worker, index);
        while (lane->first) {
            tn_block *block = lane->first;
            if (keep) TN_TRY(write_block(store, worker, index, block));
            lane->first = block->next;
            store->resident_rows -= block->rows;
            release_block(store, block);
        }
    }
    return TN_OK;
}

static tn_status spill(tn_row_store *store, size_t index) {
    tn_partition *partition = &store->partitions[index];
    TN_TRY(unload(store, index, true));
    partition->spilled = true;
    partition->blocks_written = partition->blocks_held;
    partition->blocks_held = 0;
    store->spilled_count++;
    return TN_OK;
}

/* Spills until the footprint is within the limit, with `extra` more bytes or one more block. */
static tn_status make_room(tn_row_store *store, size_t extra, bool for_block) {
    const tn_store_settings *settings = &store->settings;
    for (;;) {
        size_t needed = tn_store_footprint(store) + extra +
                        (store->spilled_count ? files_used(store->ctx) * store->stretch : 0) +
                        (for_block ? tn_block_pool_growth(settings->pool) : 0);
        if (needed > settings->limit && settings->never_spills) store->is_full = true;
        size_t largest = SIZE_MAX;
        for (size_t i = 0; needed > settings->limit && i < settings->partition_count; i++)
            if (store->partitions[i].blocks_held &&
                (largest == SIZE_MAX ||
                 store->partitions[i].bytes > store->partitions[largest].bytes))
                largest = i;
        if (largest == SIZE_MAX || settings->never_spills) {
            store->peak = tn_max(store->peak, needed);
            return TN_OK;
        }
        TN_TRY(spill(store, largest));
    }
}

/* Files a block that is full. Called with the lock held, which it drops while writing. */
static tn_status file_block(tn_row_store *store, unsigned worker, size_t index, tn_block *block) {
    tn_partition *partition = &store->partitions[index];
    partition->rows += block->rows;
    partition->bytes += block->size;
    partition->largest_block = tn_max(partition->largest_block, block->size);
    if (partition->spilled) {
        partition->blocks_written++;
        pthread_mutex_unlock(&store->lock);
        tn_status status = write_block(store, worker, index, block);
        pthread_mutex_lock(&store->lock);
        release_block(store, block);
        return status;
    }
    tn_lane *lane = tn_store_lane(store, worker, index);
    *(lane->first ? &lane->last->next : &lane->first) = block;
    lane->last = block;
    partition->blocks_held++;
    store->resident_rows += block->rows;
    return TN_OK;
}

/* Called with the lock held. */
static tn_status close_open_block(tn_row_store *store, unsigned worker, size_t partition) {
    tn_lane *lane = tn_store_lane(store, worker, partition);
    tn_block *block = lane->open;
    if (!block) return TN_OK;
    *block = (tn_block){.size = (uint32_t)(lane->cursor - (char *)block), .rows = lane->rows};
    lane->open = NULL;
    lane->cursor = lane->limit = NULL;
    lane->rows = 0;
    return file_block(store, worker, partition, block);
}

static tn_status open_block(tn_row_store *store, unsigned worker, size_t partition) {
    tn_lane *lane = tn_store_lane(store, worker, partition);
    pthread_mutex_lock(&store->lock);
    tn_status status = close_open_block(store, worker, partition);
    if (status == TN_OK) status = make_room(store, 0, true);
    if (status == TN_OK) status = tn_block_pool_take(store->settings.pool, &lane->open);
    pthread_mutex_unlock(&store->lock);
    TN_TRY(status);
    lane->cursor = (char *)tn_block_first_row(lane->open);
    lane->limit = (char *)lane->open + store->settings.pool->block_size - TN_SLACK;
    return TN_OK;
}

static tn_status add_long_row(tn_row_store *store, unsigned worker, size_t partition,
                              const tn_batch *batch, const uint32_t *sizes, uint16_t row) {
    size_t size = sizeof(tn_block) + tn_row_stride(sizes[row]);
    tn_buffer own = {0};
    pthread_mutex_lock(&store->lock);
    bool keeps_order = !store->partitions[partition].spilled || store->settings.is_tape;
    tn_status status = keeps_order ? close_open_block(store, worker, partition) : TN_OK;
    if (status == TN_OK) status = make_room(store, size, false);
    if (status == TN_OK)
        status = tn_buffer_reserve(store->ctx, &own, tn_store_size_on_disk(store, size));
    store->long_row_bytes += own.capacity;
    pthread_mutex_unlock(&store->lock);
    TN_TRY(status);

    tn_block *block = (tn_block *)own.data;
    *block = (tn_block){.size = (uint32_t)size, .rows = 1, .own_capacity = own.capacity};
    char *place = (char *)tn_block_first_row(block);
    tn_rows_encode(store->settings.layout, batch, sizes, &row, &place, 1);
    pthread_mutex_lock(&store->lock);
    status = file_block(store, worker, partition, block);
    pthread_mutex_unlock(&store->lock);
    return status;
}

/* Whether a tape has no room for `more` bytes. It takes its first row however long that is. */
static bool tape_ends(const tn_row_store *store, size_t more) {
    if (!store->settings.is_tape || !store->settings.never_spills) return false;
    size_t footprint = tn_store_footprint(store);
    return more && footprint && footprint + more > store->settings.limit;
}

tn_status tn_store_add(tn_row_store *store, unsigned worker, const tn_batch *batch,
                       const tn_selection *selection, const uint16_t *partitions) {
    return tn_store_add_from(store, worker, batch, selection, partitions, &(size_t){0});
}

tn_status tn_store_add_from(tn_row_store *store, unsigned worker, const tn_batch *batch,
                            const tn_selection *selection, const uint16_t *partitions,
                            size_t *from) {
    const tn_row_layout *layout = store->settings.layout;
    const size_t longest = store->settings.pool->block_size - sizeof(tn_block) - TN_SLACK;
    tn_lane *lanes = tn_store_lane(store, worker, 0);
    uint32_t sizes[TN_BATCH_ROWS];
    char *places[TN_BATCH_ROWS];
    tn_rows_measure(layout, batch, sizes);

    /* Rows are given places, which are fetched into the cache, until one finds its block full. */
    size_t next = *from;
    for (size_t count = selection->count; next < count;) {
        size_t first = next;
        for (; next < count; next++) {
            size_t row = selection->rows[next], stride = tn_row_stride(sizes[row]);
            tn_lane *lane = &lanes[partitions[row]];
            if (TN_UNLIKELY(stride > (size_t)(lane->limit - lane->cursor))) break;
            places[next] = lane->cursor;
            lane->cursor += stride;
            lane->rows++;
            __builtin_prefetch(places[next], 1);
            __builtin_prefetch(lane->cursor, 1);
            __builtin_prefetch(lane->cursor + TN_SLACK, 1);
        }
        tn_rows_encode(layout, batch, sizes, selection->rows + first, places + first, next - first);
        if (next == count) break;
        uint16_t row = selection->rows[next];
        if (sizes[row] <= longest) {
            /* Only a tape, which has one worker, may look at the pool without the lock. */
            if (store->settings.is_tape &&
                tape_ends(store, tn_block_pool_growth(store->settings.pool)))
                break;
            TN_TRY(open_block(store, worker, partitions[row]));
        } else {
            if (tape_ends(store, sizes[row])) break;
            TN_TRY(add_long_row(store, worker, partitions[row], batch, sizes, row));
            next++;
        }
    }
    *from = next;
    return TN_OK;
}

typedef struct {
    tn_row_store *store;
    atomic_uint next;
} shared_task;

static tn_status close_lanes(void *argument, unsigned own) {
    (void)own;
    shared_task *self = argument;
    tn_row_store *store = self->store;
    tn_status status = TN_OK;
    pthread_mutex_lock(&store->lock);
    for (unsigned worker; (worker = self->next++) < store->ctx->limits.threads;)
        for (size_t i = 0; status == TN_OK && i < store->settings.partition_count; i++)
            status = close_open_block(store, worker, i);
    pthread_mutex_unlock(&store->lock);
    return status;
}

tn_status tn_store_finish(tn_row_store *store) {
    shared_task self = {.store = store};
    TN_TRY(tn_parallel(store->ctx, store->spilled_count, close_lanes, &self));
    TN_TRY(make_room(store, 0, false));
    return flush_files(store);
}

tn_status tn_store_spill_all(tn_row_store *store) {
    for (size_t i = 0; i < store->settings.partition_count; i++)
        if (!store->partitions[i].spilled) TN_TRY(spill(store, i));
    return flush_files(store);
}

void tn_store_drop_resident(tn_row_store *store) {
    if (!store->lanes || !store->partitions) return;
    for (size_t i = 0; store->long_row_bytes && i < store->settings.partition_count; i++)
        unload(store, i, false);
    store->resident_rows = 0;
}

static tn_status close_files(void *argument, unsigned own) {
    (void)own;
    shared_task *self = argument;
    for (unsigned i; (i = self->next++) < TN_STORE_FILES;) tn_spill_close(&self->store->files[i]);
    return TN_OK;
}

void tn_store_destroy(tn_row_store *store) {
    if (!store->ctx) return;
    tn_store_drop_resident(store);
    /* Closing a large file takes a while: the system frees its cached pages. */
    size_t large = 0;
    for (size_t i = 0; i < TN_STORE_FILES; i++) large += store->files[i].file.size > TN_MIB;
    tn_status closed = tn_parallel(store->ctx, large, close_files, &(shared_task){.store = store});
    (void)closed;
    for (size_t i = 0; i < TN_STORE_FILES; i++)
        tn_buffer_free(store->ctx, &store->files[i].gathered);
    tn_arena_free(store->ctx, &store->arena);
    *store = (tn_row_store){0};
}
