#include "join/hash/shortcut.h"

#define PROBES_PER_ROW 8
#define DENSE_ENTRIES_PER_ROW 8
#define MOST_ROWS (64 * TN_KIB) /* beyond the cache, the table's own prefetching is faster */
#define MOST_DENSE_ROWS (256 * TN_KIB)
#define PART_BUCKETS 2048
#define MOST_EVICTIONS 500
#define CLASS_SHIFT 56

typedef struct {
    uint64_t hash;
    tn_match match; /* under the key's class; 0 if the entry is free */
} entry;

typedef struct {
    const tn_hash_table *table;
    size_t slot, end;
    tn_match match;
    const tn_row *row;
} key_cursor;

static key_cursor keys_in(const tn_hash_table *table, size_t first_bucket, size_t end_bucket) {
    return (key_cursor){.table = table,
                        .slot = first_bucket * TN_BUCKET_SLOTS,
                        .end = tn_min(end_bucket, table->bucket_count) * TN_BUCKET_SLOTS};
}

static bool next_key(key_cursor *at) {
    const tn_bucket *buckets = (const tn_bucket *)at->table->buckets.data;
    for (; at->slot < at->end; at->slot++) {
        if (!buckets[at->slot / TN_BUCKET_SLOTS].tags[at->slot % TN_BUCKET_SLOTS]) continue;
        at->row = tn_match_first(at->match = tn_hash_table_match(at->table, at->slot++));
        return true;
    }
    return false;
}

static uint64_t integer_at(const key_cursor *at) {
    return tn_short_key_of(at->table->store->ctx, at->row->hash);
}

/* Eight bytes of text may pass for an integer here, but are not probed as one. The rows are read
 * as they lie, which is faster than by their buckets. */
static bool find_range(const tn_row_store *store, size_t most, tn_shortcut *shortcut) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    const size_t lanes = store->ctx->limits.threads;
    for (size_t i = 0; i < store->settings.partition_count * lanes; i++) {
        for (const tn_block *block = tn_store_lane(store, (unsigned)(i % lanes), i / lanes)->first;
             block; block = block->next) {
            for (const tn_row *row = tn_block_first_row(block), *end = tn_block_end(block);
                 row < end; row = tn_row_after(row)) {
                if (row->key_class == TN_KEY_NULL) continue;
                const int64_t key = (int64_t)tn_short_key_of(store->ctx, row->hash);
                least = key < least ? key : least;
                greatest = key > greatest ? key : greatest;
                if (row->key_class != sizeof key || (uint64_t)greatest - (uint64_t)least >= most)
                    return false;
            }
        }
    }
    shortcut->least = (uint64_t)least;
    shortcut->count = (uint64_t)greatest - (uint64_t)least + 1;
    return least <= greatest;
}

typedef struct {
    const tn_shortcut *shortcut;
    const tn_hash_table *table;
    atomic_size_t next_bucket;
} filling;

static tn_status fill_dense(void *argument, unsigned worker) {
    (void)worker;
    filling *self = argument;
    tn_match *matches = (tn_match *)self->shortcut->entries.data;
    for (size_t first;
         (first = atomic_fetch_add(&self->next_bucket, PART_BUCKETS)) < self->table->bucket_count;)
        for (key_cursor at = keys_in(self->table, first, first + PART_BUCKETS); next_key(&at);)
            matches[integer_at(&at) - self->shortcut->least] = at.match;
    return TN_OK;
}

static TN_ALWAYS_INLINE size_t place_of(uint64_t hash, uint64_t count, bool second) {
    return (uint64_t)(uint32_t)(hash >> 32 * second) * (uint32_t)count >> 32;
}

/* Keys that differ only in trailing zero bytes have one hash, and a free entry seems to have the
 * hash 0. A probe could not tell which of its two places to take. */
static bool insert(entry *entries, uint64_t count, entry homeless) {
    size_t place = place_of(homeless.hash, count, false);
    if (entries[place].hash == homeless.hash ||
        entries[place_of(homeless.hash, count, true)].hash == homeless.hash)
        return false;
    for (int tries = 0; homeless.match && tries < MOST_EVICTIONS; tries++) {
        entry evicted = entries[place];
        entries[place] = homeless;
        homeless = evicted;
        place = place_of(evicted.hash, count, place == place_of(evicted.hash, count, false));
    }
    return !homeless.match;
}

static bool fill_cuckoo(const tn_shortcut *shortcut, const tn_hash_table *table) {
    for (key_cursor at = keys_in(table, 0, SIZE_MAX); next_key(&at);)
        if (at.row->key_class == TN_KEY_LONG ||
            !insert((entry *)shortcut->entries.data, shortcut->count,
                    (entry){at.row->hash, at.match | (tn_match)at.row->key_class << CLASS_SHIFT}))
            return false;
    return true;
}

tn_status tn_shortcut_build(tn_shortcut *shortcut, const tn_hash_table *table, double probes) {
    const tn_row_store *store = table->store;
    const size_t rows = store->resident_rows, spare = store->settings.limit / 4;
    key_cursor first = keys_in(table, 0, SIZE_MAX);
    if (shortcut->entries.data || probes < (double)(PROBES_PER_ROW * rows + TN_BATCH_ROWS) ||
        rows > MOST_DENSE_ROWS || tn_store_footprint(store) > 2 * spare || !next_key(&first) ||
        first.row->key_class == TN_KEY_LONG)
        return TN_OK;
    shortcut->is_dense = find_range(store, DENSE_ENTRIES_PER_ROW * rows, shortcut);
    if (!shortcut->is_dense && rows > MOST_ROWS) return TN_OK;
    if (!shortcut->is_dense) shortcut->count = rows * 5 / 2 + 64;
    /* A dense array ends in a 0, for all other keys. */
    size_t size = shortcut->is_dense ? (shortcut->count + 1) * sizeof(tn_match)
                                     : shortcut->count * sizeof(entry);
    if (size > spare) return TN_OK;
    TN_TRY(tn_buffer_reserve(store->ctx, &shortcut->entries, size));
    memset(shortcut->entries.data, 0, size);
    if (shortcut->is_dense)
        return tn_parallel(store->ctx, 1 + table->bucket_count / PART_BUCKETS / 2, fill_dense,
                           &(filling){.shortcut = shortcut, .table = table});
    if (!fill_cuckoo(shortcut, table)) tn_buffer_free(store->ctx, &shortcut->entries);
    return TN_OK;
}

static TN_VECTORISED void look_up_dense(const tn_shortcut *shortcut, const tn_keys *restrict keys,
                                        size_t count, tn_match *restrict found) {
    const tn_match *matches = (const tn_match *)shortcut->entries.data;
    const uint64_t least = shortcut->least, none = shortcut->count;
    const int64_t *integers = keys->integers;
    uint32_t places[TN_BATCH_ROWS];
    TN_EACH_IN_BATCH(row, count,
                     places[row] =
                         (uint32_t)tn_min(((uint64_t)integers[row] - least) |
                                              -(uint64_t)(keys->classes[row] != sizeof(int64_t)),
                                          none));
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) found[row] = matches[places[row]];
}

/* In short passes: one long chain for each row would keep few rows in flight. */
static TN_VECTORISED void look_up_cuckoo(const tn_shortcut *shortcut, const tn_keys *restrict keys,
                                         size_t count, tn_match *restrict found) {
    const entry *entries = (const entry *)shortcut->entries.data;
    const uint64_t size = shortcut->count, *hashes = keys->hashes;
    uint32_t places[TN_BATCH_ROWS], others[TN_BATCH_ROWS];
    TN_EACH_IN_BATCH(row, count,
                     (places[row] = (uint32_t)place_of(hashes[row], size, false),
                      others[row] = (uint32_t)place_of(hashes[row], size, true)));
    for (size_t row = 0; row < count; row++)
        places[row] ^=
            (places[row] ^ others[row]) & -(uint32_t)(entries[places[row]].hash != hashes[row]);
    for (size_t row = 0; row < count; row++) {
        const entry one = entries[places[row]];
        const tn_match match = one.match ^ (tn_match)keys->classes[row] << CLASS_SHIFT;
        found[row] = match & -(tn_match)(((one.hash ^ hashes[row]) | match >> CLASS_SHIFT) == 0);
    }
}

bool tn_shortcut_probe(const tn_shortcut *shortcut, const tn_batch *batch, tn_matches *matches) {
    if (!shortcut->entries.data || matches->tried.count < batch->count ||
        (shortcut->is_dense && !batch->keys->integers))
        return false;
    if (shortcut->is_dense)
        look_up_dense(shortcut, batch->keys, batch->count, matches->found);
    else
        look_up_cuckoo(shortcut, batch->keys, batch->count, matches->found);
    tn_select_matched(matches);
    return true;
}
