#include "join/hash/hits.h"

#define SLOTS_PER_TASK (64 * (size_t)TN_BATCH_ROWS)

static tn_context *context_of(const tn_hits *hits) { return hits->table->store->ctx; }

static uint8_t *bytes_of(const tn_hits *hits, unsigned worker) {
    return (uint8_t *)hits->bytes.data + worker * hits->slot_count;
}

tn_status tn_hits_begin(tn_hits *hits, tn_hit_listener *listener, const tn_hash_table *table) {
    *hits = (tn_hits){.table = table,
                      .slot_count = table->bucket_count * TN_BUCKET_SLOTS,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!listener) return TN_OK;
    const size_t threads = context_of(hits)->limits.threads;
    if (table->dropped_repeats ||
        hits->slot_count * (threads + sizeof(uint32_t)) + 2 * TN_PAGE > listener->memory / 8 * 7)
        listener->is_spoiled = true;
    if (listener->is_spoiled) return TN_OK;
    hits->listener = listener;
    return tn_buffer_reserve(context_of(hits), &hits->bytes, threads * hits->slot_count);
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
    uint8_t *bytes = bytes_of(hits, worker);
    if (!hits->has_bytes[worker]) {
        memset(bytes, 0, hits->slot_count);
        hits->has_bytes[worker] = true;
    }
    const size_t count = matches->matched.count;
    size_t slots[TN_BATCH_ROWS];
    tn_hash_table_find_slots(hits->table, keys, partitions, matches, slots);
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&bytes[slots[i]], 1);
    for (size_t i = 0; i < count; i++)
        if (TN_UNLIKELY(++bytes[slots[i]] == 0)) TN_TRY(carry(hits, slots[i]));
    return TN_OK;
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
        const uint8_t *bytes = bytes_of(hits, worker) + first;
        for (size_t i = 0; hits->has_bytes[worker] && i < count; i++) sums[i] += bytes[i];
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
        built[i] = tn_match_is_list(match) ? (int64_t)tn_match_list(match)->count : 1;
        keys.stored[i] = tn_match_first(match);
    }
    keys.count = met_count;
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
