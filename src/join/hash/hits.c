#include "join/hash/hits.h"

#include <stdlib.h>

#define SLOTS_PER_TASK (64 * (size_t)TN_BATCH_ROWS)

static tn_context *context_of(const tn_hits *hits) { return hits->table->store->ctx; }

static uint8_t *bytes_of(const tn_hits *hits, unsigned worker) {
    return (uint8_t *)hits->bytes.data + worker * hits->slot_count;
}

static void clear_bytes(tn_hits *hits, unsigned worker) {
    memset(bytes_of(hits, worker), 0, hits->slot_count);
    hits->has_bytes[worker] = true;
}

static bool counters_fit(const tn_hits *hits, size_t bytes_each, size_t memory) {
    return hits->slot_count * (bytes_each + sizeof(uint32_t)) + 2 * TN_PAGE <= memory / 8 * 7;
}

tn_status tn_hits_begin(tn_hits *hits, tn_hit_listener *listener, const tn_hash_table *table) {
    *hits = (tn_hits){.table = table,
                      .slot_count = table->bucket_count * TN_BUCKET_SLOTS,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!tn_hits_are_wanted(listener)) return TN_OK;
    const size_t threads = context_of(hits)->limits.threads;
    hits->is_shared = !counters_fit(hits, threads, listener->memory);
    if (!counters_fit(hits, 1, listener->memory)) {
        tn_spoil_hits(listener);
        return TN_OK;
    }
    TN_TRY(tn_buffer_reserve(context_of(hits), &hits->bytes,
                             (hits->is_shared ? 1 : threads) * hits->slot_count));
    hits->listener = listener;
    if (hits->is_shared) clear_bytes(hits, 0);
    return TN_OK;
}

static tn_status carry(tn_hits *hits, size_t slot) {
    if (!hits->has_carries) {
        const size_t size = hits->slot_count * sizeof(uint32_t);
        pthread_mutex_lock(&hits->lock);
        if (!hits->has_carries &&
            tn_buffer_reserve(context_of(hits), &hits->carries, size) == TN_OK) {
            memset(hits->carries.data, 0, size);
            hits->has_carries = true;
        }
        pthread_mutex_unlock(&hits->lock);
        if (!hits->has_carries) return TN_FAILED;
    }
    __atomic_fetch_add((uint32_t *)hits->carries.data + slot, 1, __ATOMIC_RELAXED);
    return TN_OK;
}

tn_status tn_hits_count(tn_hits *hits, unsigned worker, const tn_keys *keys,
                        const uint16_t *partitions, const tn_matches *matches) {
    const bool is_shared = hits->is_shared;
    uint8_t *bytes = bytes_of(hits, is_shared ? 0 : worker);
    if (!is_shared && !hits->has_bytes[worker]) clear_bytes(hits, worker);
    const size_t count = matches->matched.count;
    size_t slots[TN_BATCH_ROWS];
    tn_hash_table_find_slots(hits->table, keys, partitions, matches, slots);
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&bytes[slots[i]], 1);
    for (size_t i = 0; i < count; i++) {
        uint8_t *byte = &bytes[slots[i]];
        const uint8_t sum = is_shared ? __atomic_add_fetch(byte, 1, __ATOMIC_RELAXED) : ++*byte;
        if (TN_UNLIKELY(!sum)) TN_TRY(carry(hits, slots[i]));
    }
    return TN_OK;
}

static int compare_hashes(const void *first, const void *second) {
    const tn_bundled_key *a = first, *b = second;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

void tn_hits_expect_stubs(tn_hit_listener *listener, tn_bundled_keys keys) {
    if (keys.count) qsort(keys.items, keys.count, sizeof *keys.items, compare_hashes);
    if (listener) listener->bundled = keys;
}

static void count_bundled_rows(tn_bundled_keys bundled, tn_hit_keys *keys) {
    for (size_t i = 0; bundled.count && i < keys->count; i++) {
        const tn_row *row = keys->stored[i];
        const tn_bundled_key *key = bsearch(&(tn_bundled_key){.hash = row->hash}, bundled.items,
                                            bundled.count, sizeof *key, compare_hashes);
        if (key && key->key_class == row->key_class &&
            (key->key_class != TN_KEY_LONG ||
             tn_same_text(key->bytes, tn_row_long_key(keys->layout, row))))
            keys->rows[TN_RIGHT][i] = key->rows;
    }
}

typedef struct {
    const tn_hits *hits;
    tn_side build_side;
    atomic_size_t next_task;
} telling;

/* Of the slots from `first` on, as many as a batch has rows at most. */
static void add_up(const tn_hits *hits, size_t first, size_t count, int64_t *sums) {
    const uint32_t *carries = hits->has_carries ? (const uint32_t *)hits->carries.data : NULL;
    for (size_t i = 0; i < count; i++) sums[i] = carries ? (int64_t)carries[first + i] << 8 : 0;
    for (unsigned worker = 0; worker < context_of(hits)->limits.threads; worker++) {
        if (!hits->has_bytes[worker]) continue;
        const uint8_t *bytes = bytes_of(hits, worker) + first;
        for (size_t i = 0; i < count; i++) sums[i] += bytes[i];
    }
}

static void tell_slots(const telling *self, unsigned worker, size_t first, size_t count) {
    const tn_hits *hits = self->hits;
    tn_hit_keys keys;
    keys.layout = hits->table->store->settings.layout;
    int64_t *built = keys.rows[self->build_side], *probed = keys.rows[tn_other(self->build_side)];
    uint16_t met[TN_BATCH_ROWS];
    size_t met_count = 0;
    add_up(hits, first, count, probed);
    for (size_t i = 0; i < count; i++) {
        met[met_count] = (uint16_t)i;
        met_count += probed[i] != 0;
    }
    for (size_t i = 0; i < met_count; i++) {
        const tn_match match = tn_hash_table_match(hits->table, first + met[i]);
        probed[i] = probed[met[i]];
        built[i] = (int64_t)tn_hash_table_rows(hits->table, first + met[i]);
        keys.stored[i] = tn_match_first(match);
    }
    keys.count = met_count;
    count_bundled_rows(hits->listener->bundled, &keys);
    hits->listener->take(hits->listener, worker, &keys);
}

static tn_status tell(void *argument, unsigned worker) {
    telling *self = argument;
    const size_t all = self->hits->slot_count;
    for (size_t first; (first = self->next_task++ * SLOTS_PER_TASK) < all;)
        for (size_t end = tn_min(first + SLOTS_PER_TASK, all); first < end; first += TN_BATCH_ROWS)
            tell_slots(self, worker, first, tn_min(end - first, TN_BATCH_ROWS));
    return TN_OK;
}

tn_status tn_hits_end(tn_hits *hits, tn_side build_side, tn_status status) {
    if (!hits->listener) return status;
    tn_context *ctx = context_of(hits);
    if (status == TN_OK && !hits->listener->is_spoiled)
        status = tn_parallel(ctx, hits->slot_count / SLOTS_PER_TASK + 1, tell,
                             &(telling){hits, .build_side = build_side});
    tn_buffer_free(ctx, &hits->bytes);
    tn_buffer_free(ctx, &hits->carries);
    return status;
}
