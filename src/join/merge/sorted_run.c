/* Each worker makes blocks of its own morsel of the sorted rows, and lists them in its turn. */
#include "exec/turns.h"
#include "join/merge/in_order.h"
#include "join/merge/run_directory.h"

#define LEAST_BLOCK TN_KIB
#define LARGEST_BLOCK (32 * TN_KIB)
#define MOST_UNLISTED 128
/* Blocks are written together in such stretches, if one is a small part of the memory. */
#define STRETCH (128 * TN_KIB)

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer block;
    size_t size, count; /* of the block so far */
    uint32_t starts[LARGEST_BLOCK / sizeof(tn_row)];
    tn_run_entry unlisted[MOST_UNLISTED];
    size_t unlisted_count;
} making_worker;

typedef struct {
    tn_sink sink;
    tn_sorted_run *run;
    tn_run_settings settings;
    pthread_mutex_t lock; /* of the run's memory for blocks */
    tn_turns turns;
    making_worker *workers;
} making;

static tn_status append(tn_sorted_run *run, tn_spill_file *file, const void *from, size_t size,
                        uint64_t *offset) {
    run->traffic->written += size;
    return tn_spill_append(run->ctx, file, from, size, offset);
}

static tn_status list_block(making *self, const tn_run_entry *entry) {
    tn_sorted_run *run = self->run;
    size_t listed = run->blocks++ * sizeof *entry;
    if (listed >= self->settings.directory_memory / 4 * 3)
        return append(run, &run->entry_file, entry, sizeof *entry, &(uint64_t){0});
    TN_TRY(tn_buffer_grow(run->ctx, &run->entries, listed + sizeof *entry, listed));
    ((tn_run_entry *)run->entries.data)[run->resident_entries++] = *entry;
    return TN_OK;
}

static tn_status list_blocks(making *self, unsigned worker) {
    making_worker *own = &self->workers[worker];
    const size_t count = own->unlisted_count;
    own->unlisted_count = 0;
    tn_turn_await(&self->turns, worker);
    for (size_t i = 0; i < count; i++) TN_TRY(list_block(self, &own->unlisted[i]));
    return TN_OK;
}

/* Leaves `*room` NULL if the memory is used up. */
static tn_status take_room(making *self, size_t size, void **room) {
    tn_sorted_run *run = self->run;
    const size_t limit = self->settings.block_memory;
    const bool is_long = size > run->pool.block_size;
    size_t growth = is_long ? size : tn_block_pool_growth(&run->pool);
    if (run->pool.bytes + run->long_bytes + growth > limit) return TN_OK;
    if (is_long) {
        run->long_bytes += size;
        *room = tn_arena_zeroed(run->ctx, &run->long_blocks, size);
        return *room ? TN_OK : TN_FAILED;
    }
    tn_block *block;
    TN_TRY(tn_block_pool_take(&run->pool, &block));
    *room = block;
    return TN_OK;
}

static tn_status write_block(making *self, const tn_run_block *block, tn_run_entry *entry) {
    tn_sorted_run *run = self->run;
    if (self->settings.sort_memory < 16 * STRETCH)
        return append(run, &run->block_file, block, entry->size, &entry->offset);
    run->traffic->written += entry->size;
    return tn_spill_gather(run->ctx, &run->block_file, (tn_text){(const char *)block, entry->size},
                           STRETCH, &entry->offset);
}

static tn_status place_block(making *self, const tn_run_block *block, tn_run_entry *entry) {
    void *room = NULL;
    pthread_mutex_lock(&self->lock);
    tn_status status = take_room(self, entry->size, &room);
    pthread_mutex_unlock(&self->lock);
    TN_TRY(status);
    if (!room) return write_block(self, block, entry);
    entry->resident = memcpy(room, block, entry->size);
    return TN_OK;
}

static tn_status seal_block(making *self, unsigned worker) {
    making_worker *own = &self->workers[worker];
    tn_run_block *block = (tn_run_block *)own->block.data;
    *block = (tn_run_block){(uint32_t)own->count, (uint32_t)own->size};
    const size_t starts_size = own->count * sizeof *own->starts;
    memcpy(own->block.data + own->size, own->starts, starts_size);
    own->count = 0;

    tn_text key = tn_row_long_key(self->run->layout, tn_run_row(block, block->count - 1));
    tn_run_entry entry = {.size = (uint32_t)(own->size + starts_size),
                          .key_size = (uint32_t)key.size};
    memcpy(entry.key_start, key.data, tn_min(key.size, TN_RUN_KEY_START));
    TN_TRY(place_block(self, block, &entry));
    own->unlisted[own->unlisted_count++] = entry;
    return own->unlisted_count < MOST_UNLISTED ? TN_OK : list_blocks(self, worker);
}

static size_t size_with(const making_worker *own, size_t row_size) {
    return own->size + tn_row_stride(row_size) + (own->count + 1) * sizeof *own->starts;
}

/* Adds the rows from `*next` on that fit in the block, and moves `*next` on. */
static tn_status fill_block(const tn_sorted_run *run, making_worker *own, const tn_batch *batch,
                            const uint32_t *sizes, size_t *next) {
    uint16_t rows[TN_BATCH_ROWS];
    char *places[TN_BATCH_ROWS];
    size_t count = 0, row = *next;
    for (; row < batch->count; row++) {
        if (!tn_key_may_match(batch->keys->bytes[row])) continue;
        if (!own->count) {
            own->size = sizeof(tn_run_block);
            TN_TRY(tn_buffer_reserve(run->ctx, &own->block,
                                     tn_max(size_with(own, sizes[row]), run->pool.block_size)));
        } else if (size_with(own, sizes[row]) > run->pool.block_size) {
            break;
        }
        rows[count] = (uint16_t)row;
        places[count++] = own->block.data + own->size;
        own->starts[own->count++] = (uint32_t)own->size;
        own->size += tn_row_stride(sizes[row]);
    }
    if (count) tn_rows_encode(run->layout, batch, sizes, rows, places, count);
    *next = row;
    return TN_OK;
}

static void begin(tn_sink *sink, unsigned worker) {
    tn_turn_take(&((making *)sink)->turns, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    making *self = (making *)sink;
    uint32_t sizes[TN_BATCH_ROWS];
    tn_rows_measure(self->run->layout, batch, sizes);
    for (size_t next = 0; next < batch->count;) {
        TN_TRY(fill_block(self->run, &self->workers[worker], batch, sizes, &next));
        if (next < batch->count) TN_TRY(seal_block(self, worker));
    }
    return TN_OK;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    making *self = (making *)sink;
    tn_status status = tn_failed(self->run->ctx) ? TN_FAILED : TN_OK;
    if (status == TN_OK && self->workers[worker].count) status = seal_block(self, worker);
    if (status == TN_OK) status = list_blocks(self, worker);
    tn_turn_end(&self->turns, worker);
    return status;
}

static tn_status make(const tn_sweep *sweep, tn_run_settings settings, tn_sorted_run *run,
                      bool *is_made) {
    tn_context *ctx = sweep->ctx;
    const tn_side side = tn_other(sweep->outer);
    tn_arena arena = {0};
    making self = {.sink = {begin, push, end},
                   .run = run,
                   .settings = settings,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .workers = TN_NEW(ctx, &arena, making_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    const tn_key_sorting how = {side, settings.tail, settings.sort_memory};
    *is_made = true;
    tn_status status = settings.may_be_sorted ? tn_pass_in_order(sweep, how, &self.sink, is_made)
                                              : tn_sort_by_key(sweep, how, &self.sink);
    if (status == TN_OK) status = tn_spill_flush(ctx, &run->block_file);
    tn_buffer_free(ctx, &run->block_file.gathered);
    for (unsigned i = 0; i < ctx->limits.threads; i++) tn_buffer_free(ctx, &self.workers[i].block);
    tn_arena_free(ctx, &arena);
    tn_sweep_note_memory(sweep, sweep->join->stats->sorts[side].peak_memory +
                                    tn_sorted_run_footprint(run));
    return status;
}

size_t tn_run_block_size(const tn_context *ctx, size_t memory, size_t wish) {
    const size_t size = tn_min(wish, memory / ctx->limits.threads / 16);
    return tn_clamp(tn_power_of_two_below(size), LEAST_BLOCK, LARGEST_BLOCK);
}

static tn_block_pool pool_for(const tn_sweep *sweep, tn_run_settings settings) {
    const size_t memory = settings.block_memory + settings.directory_memory;
    const tn_join_spec *spec = &sweep->join->spec;
    const tn_side side = tn_other(sweep->outer);
    double bytes = spec->inputs[side]->estimate.rows * tn_join_row_size(spec, side);
    return tn_block_pool_of(sweep->ctx, settings.block_size,
                            bytes < (double)memory ? (size_t)bytes : memory, memory);
}

tn_status tn_sorted_run_new(const tn_sweep *sweep, tn_run_settings settings, tn_sorted_run **run) {
    *run = NULL;
    settings.may_be_sorted &= sweep->inputs[tn_other(sweep->outer)]->repeatable;
    tn_buffer home = {0};
    TN_TRY(tn_buffer_reserve(sweep->ctx, &home, sizeof **run));
    tn_sorted_run *self = (tn_sorted_run *)home.data;
    *self = (tn_sorted_run){
        .ctx = sweep->ctx,
        .layout = &sweep->emitter->layouts[tn_other(sweep->outer)],
        .traffic = &sweep->join->stats->traffic,
        .pool = pool_for(sweep, settings),
        .block_file = TN_SPILL_FILE_INIT,
        .entry_file = TN_SPILL_FILE_INIT,
        .home = home,
    };
    bool is_made = false;
    tn_status status = make(sweep, settings, self, &is_made);
    if (status == TN_OK && is_made) {
        *run = self;
        return TN_OK;
    }
    tn_sorted_run_free(self);
    TN_TRY(status);
    sweep->join->stats->fell_back |= settings.tail == TN_NO_COLUMN; /* bounds only roughly rise */
    settings.may_be_sorted = false;
    return tn_sorted_run_new(sweep, settings, run);
}

void tn_sorted_run_free(tn_sorted_run *run) {
    if (!run) return;
    tn_block_pool_empty(&run->pool);
    tn_arena_free(run->ctx, &run->long_blocks);
    tn_buffer_free(run->ctx, &run->entries);
    tn_spill_close(&run->block_file);
    tn_spill_close(&run->entry_file);
    tn_buffer_free(run->ctx, &run->home);
}

uint64_t tn_sorted_run_blocks(const tn_sorted_run *run) { return run->blocks; }

size_t tn_sorted_run_block_size(const tn_sorted_run *run) { return run->pool.block_size; }

size_t tn_sorted_run_footprint(const tn_sorted_run *run) {
    return run->pool.bytes + run->long_bytes + run->entries.capacity;
}
