#include "join/hash/bundling.h"

#include <math.h>

/* A bundle is read once for each left row, which must cost little beside its rows' output. */
#define LEAST_BYTES (16 * TN_KIB)
#define LEAST_LEFT_ROWS 4
#define MOST_SLOTS 4096
#define SAMPLED_BYTES (8 * TN_MIB)

/* The key that has most of the right's bytes among those whose hash leads to this slot. */
typedef struct {
    uint64_t hash;
    int64_t lead;       /* in bytes, over the others */
    uint32_t left_rows; /* counted no further than need be */
    uint32_t number;    /* among the bundled keys, from 1; or 0 */
} candidate;

typedef struct {
    tn_sink sink;
    tn_round *round;
    size_t partition;
    tn_thinned *thinned;
    candidate *slots;
    size_t slot_count, key_bytes;
    tn_sorter sorter; /* of the chosen keys' rows, by key and position */
    uint64_t *stubs, latest;
    tn_buffer block;
    tn_arena arena;
} bundling;

static const uint16_t only_partition[TN_BATCH_ROWS];

/* A hot key makes its partition larger than the next spilled ones, beyond what chance does. */
static bool stands_out(tn_round *round, size_t partition) {
    const tn_partition *built = tn_round_build_store(round)->partitions,
                       *right = round->stores[TN_RIGHT].partitions;
    const size_t count = round->layout.shape.partitions;
    size_t compared = 0;
    for (size_t i = (partition + 1) % count; i != partition && compared < 2; i = (i + 1) % count) {
        if (!built[i].spilled && round->settings.build_side == TN_LEFT) continue;
        const double usual = (double)right[i].bytes * (1 + 4 / sqrt((double)right[i].rows + 1));
        if ((double)right[partition].bytes > usual + LEAST_BYTES) return true;
        compared++;
    }
    return !compared;
}

static candidate *slot_for(const bundling *self, uint64_t hash) {
    return &self->slots[(hash * 0x9e3779b97f4a7c15 >> 32) * self->slot_count >> 32];
}

static bool has_key(const tn_keys *keys, size_t row, const tn_bundled_key *key) {
    return key->hash == keys->hashes[row] && key->key_class == keys->classes[row] &&
           (key->key_class != TN_KEY_LONG || tn_same_text(key->bytes, keys->bytes[row]));
}

typedef tn_status block_fn(bundling *self, const tn_block *block, size_t step);

/* Shows one in `step` of a side's blocks. */
static tn_status read_blocks(bundling *self, tn_side side, size_t step, block_fn *look) {
    tn_row_store *store = &self->round->stores[side];
    TN_TRY(tn_buffer_reserve(store->ctx, &self->block,
                             store->partitions[self->partition].largest_block));
    tn_block_cursor cursor = tn_blocks_of(store, self->partition);
    for (size_t i = 0; !tn_block_cursor_is_done(&cursor); i++) {
        tn_block_ref ref;
        const tn_block *block;
        TN_TRY(tn_block_cursor_next(&cursor, &ref));
        if (i % step) continue;
        TN_TRY(tn_block_load(store, ref, &(char *){self->block.data}, &block));
        TN_TRY(look(self, block, step));
    }
    return TN_OK;
}

/* A majority vote in each slot. */
static tn_status weigh_right_rows(bundling *self, const tn_block *block, size_t step) {
    for (tn_row *row = tn_block_first_row(block); row < tn_block_end(block);
         row = tn_row_after(row)) {
        candidate *one = slot_for(self, row->hash);
        const int64_t weight = (int64_t)(row->size * step);
        one->lead += one->hash == row->hash ? weight : -weight;
        if (one->lead < 0) *one = (candidate){.hash = row->hash, .lead = -one->lead};
    }
    return TN_OK;
}

static tn_status count_left_rows(bundling *self, const tn_block *block, size_t step) {
    (void)step;
    const tn_row_layout *layout = self->round->stores[TN_LEFT].settings.layout;
    tn_thinned *thinned = self->thinned;
    for (tn_row *row = tn_block_first_row(block); row < tn_block_end(block);
         row = tn_row_after(row)) {
        candidate *one = slot_for(self, row->hash);
        if (one->hash != row->hash || one->lead < (int64_t)LEAST_BYTES || one->number ||
            row->key_class == TN_KEY_NULL || ++one->left_rows < LEAST_LEFT_ROWS)
            continue;
        tn_text key = row->key_class == TN_KEY_LONG ? tn_row_long_key(layout, row) : tn_no_text();
        if (self->key_bytes + key.size > self->round->settings.memory / 16) continue;
        self->key_bytes += key.size;
        if (!(key.data = tn_arena_string(self->round->ctx, &thinned->arena, key))) return TN_FAILED;
        thinned->keys.items[thinned->keys.count] =
            (tn_bundled_key){row->hash, key, row->key_class, 0};
        one->number = (uint32_t)++thinned->keys.count;
    }
    return TN_OK;
}

static tn_status choose_keys(bundling *self) {
    tn_context *ctx = self->round->ctx;
    self->slot_count = tn_min(self->round->settings.memory / 16 / sizeof(candidate), MOST_SLOTS);
    if (!(self->slots = TN_NEW(ctx, &self->arena, candidate, self->slot_count))) return TN_FAILED;
    const uint64_t bytes = self->round->stores[TN_RIGHT].partitions[self->partition].bytes;
    TN_TRY(read_blocks(self, TN_RIGHT, bytes / SAMPLED_BYTES + 1, weigh_right_rows));
    size_t heavy = 0;
    for (size_t i = 0; i < self->slot_count; i++)
        heavy += self->slots[i].lead >= (int64_t)LEAST_BYTES;
    if (!heavy) return TN_OK;
    tn_thinned *thinned = self->thinned;
    if (!(thinned->keys.items = TN_NEW(ctx, &thinned->arena, tn_bundled_key, heavy)))
        return TN_FAILED;
    return read_blocks(self, TN_LEFT, 1, count_left_rows);
}

static tn_status divide(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    bundling *self = (bundling *)sink;
    const tn_keys *keys = batch->keys;
    tn_keys numbers = tn_no_keys;
    tn_selection hot = {0}, others = {0};
    for (size_t row = 0; row < batch->count; row++) {
        const candidate *one = slot_for(self, keys->hashes[row]);
        const bool is_hot =
            one->number && has_key(keys, row, &self->thinned->keys.items[one->number - 1]);
        tn_selection *into = is_hot ? &hot : &others;
        into->rows[into->count++] = (uint16_t)row;
        numbers.hashes[row] = one->number;
    }
    TN_TRY(tn_store_add(&self->thinned->store, worker, batch, &others, only_partition));
    tn_batch numbered = *batch;
    numbered.keys = &numbers;
    return tn_sorter_add_selected(&self->sorter, worker, &numbered, &hot);
}

static tn_status write_bundles(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    bundling *self = (bundling *)sink;
    tn_bundles *bundles = &self->round->settings.emitter->order.bundles;
    const uint64_t *numbers = batch->keys->hashes;
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        while (end < batch->count && numbers[end] == numbers[first]) end++;
        if (numbers[first] != self->latest)
            self->stubs[numbers[first] - 1] = tn_bundles_begin(bundles);
        self->latest = numbers[first];
        self->thinned->keys.items[numbers[first] - 1].rows += (int64_t)(end - first);
        TN_TRY(tn_bundles_add(bundles, batch, first, end));
    }
    return TN_OK;
}

/* The right may lack a chosen key, if another has the same hash. */
static tn_status store_stubs(bundling *self) {
    tn_row_store *store = &self->thinned->store;
    tn_vectors padding;
    TN_TRY(tn_vectors_init(store->ctx, &self->arena, &padding, store->settings.layout->schema));
    for (size_t i = 0; i < padding.schema.count; i++) tn_vectors_pad(&padding, i, 1);
    const tn_selection first = {.count = 1};
    tn_keys key = tn_no_keys;
    for (size_t i = 0; i < self->thinned->keys.count; i++) {
        const tn_bundled_key *chosen = &self->thinned->keys.items[i];
        if (!chosen->rows) continue;
        *key.hashes = chosen->hash;
        *key.classes = chosen->key_class;
        key.bytes = &chosen->bytes;
        const tn_batch stub = {1, padding.columns, &key, .positions = &self->stubs[i]};
        TN_TRY(tn_store_add(store, 0, &stub, &first, only_partition));
    }
    return tn_store_finish(store);
}

static tn_sort_key quantile(const void *argument, double fraction) {
    const bundling *self = argument;
    const double place = fraction * (double)self->thinned->keys.count;
    const uint64_t key = (uint64_t)place;
    const tn_input_extent right = self->round->settings.emitter->order.extents[TN_RIGHT];
    return tn_sort_key_of(key + 1, tn_position_at(right, place - (double)key));
}

static tn_status prepare(bundling *self, tn_sort_stats *stats) {
    const tn_round *round = self->round;
    tn_context *ctx = round->ctx;
    const size_t memory = round->settings.memory;
    const tn_load load = tn_round_load(round, TN_RIGHT, self->partition, self->partition + 1);
    const tn_row_layout *layout = round->stores[TN_RIGHT].settings.layout;
    tn_thinned *thinned = self->thinned;
    const tn_store_shape shape = tn_store_shape_for(
        ctx, memory / 16,
        (tn_store_wishes){.bytes = load.bytes, .row_size = tn_load_row_size(load)});
    thinned->pool = tn_block_pool_of(ctx, shape.block_size, 0, memory / 16);
    TN_TRY(tn_store_init(ctx, &thinned->store,
                         (tn_store_settings){.layout = layout,
                                             .pool = &thinned->pool,
                                             .partition_count = 1,
                                             .limit = memory / 16,
                                             .traffic = &round->settings.stats->traffic}));
    TN_TRY(tn_store_spill_all(&thinned->store));
    if (!(self->stubs = TN_NEW(ctx, &self->arena, uint64_t, thinned->keys.count))) return TN_FAILED;
    TN_TRY(tn_sorter_init(
        ctx, &self->sorter,
        (tn_sort_settings){.layout = layout,
                           .memory = memory / 2,
                           .drain_memory = memory / 8 * 5,
                           .rows = load.rows,
                           .width = tn_load_row_size(load) - (double)layout->fixed_size,
                           .extras = TN_DECODE_KEYS,
                           .quantile = quantile,
                           .argument = self,
                           .stats = stats}));
    self->sorter.is_serial = true;
    return TN_OK;
}

static tn_status bundle(bundling *self, tn_sort_stats *stats) {
    const tn_round_settings *settings = &self->round->settings;
    tn_order *order = &settings->emitter->order;
    TN_TRY(choose_keys(self));
    tn_buffer_free(self->round->ctx, &self->block);
    if (!self->thinned->keys.count) return TN_OK;
    tn_bundles_init(&order->bundles, order->spec, &settings->stats->traffic);
    TN_TRY(prepare(self, stats));
    tn_block_cursor cursor = tn_blocks_of(&self->round->stores[TN_RIGHT], self->partition);
    const tn_store_reader reader = tn_store_reader_of(&cursor, settings->memory);
    self->sink.push = divide;
    TN_TRY(reader.op.run(&reader.op, &self->sink));
    self->sink.push = write_bundles;
    TN_TRY(tn_sorter_drain(&self->sorter, settings->memory / 8 * 5, &self->sink));
    tn_progress_enter(&self->round->ctx->progress, "joining");
    TN_TRY(tn_bundles_flush(&order->bundles));
    TN_TRY(store_stubs(self));
    tn_hits_expect_stubs(settings->stats->listener, self->thinned->keys);
    return TN_OK;
}

tn_status tn_bundle_pair(tn_round *first, size_t partition, tn_thinned *thinned) {
    const tn_row_store *right = &first->stores[TN_RIGHT];
    if (first->settings.depth || !stands_out(first, partition) ||
        !tn_can_bundle(first->settings.emitter->order.spec,
                       right->partitions[partition].largest_block))
        return TN_OK;
    bundling self = {.round = first, .partition = partition, .thinned = thinned};
    tn_sort_stats sorting = {0};
    const tn_status status = bundle(&self, &sorting);
    first->settings.stats->traffic.written += sorting.traffic.written;
    first->settings.stats->traffic.read += sorting.traffic.read;
    tn_sorter_destroy(&self.sorter);
    tn_buffer_free(first->ctx, &self.block);
    tn_arena_free(first->ctx, &self.arena);
    if (status == TN_OK) tn_block_pool_empty(&thinned->pool);
    return status;
}

void tn_thinned_destroy(tn_round *first, tn_thinned *thinned) {
    if (thinned->keys.count)
        tn_hits_expect_stubs(first->settings.stats->listener, (tn_bundled_keys){0});
    tn_store_destroy(&thinned->store);
    tn_block_pool_empty(&thinned->pool);
    tn_arena_free(first->ctx, &thinned->arena);
}
