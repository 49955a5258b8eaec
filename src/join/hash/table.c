#include "join/hash/table.h"

#include <stdlib.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define LONG_LIST 2 /* rows; a shorter list is not worth thinning */
/* At half full, one bucket in twenty overflows. */
#define ROWS_PER_BUCKET 4
#define ROWS_PER_WORKER 8192

static_assert(sizeof(tn_bucket) == TN_CACHE_LINE, "a bucket is one line");

static uint16_t tag_of(uint64_t hash) { return (uint16_t)(hash >> 48) | 1; }

static tn_bucket *home_of(tn_bucket_range range, uint64_t hash) {
    return range.buckets + ((uint32_t)hash * range.count >> 32);
}

/* A mask with one bit set for each slot that has `tag`; slot i has bit i * SLOT_BITS. */
#if defined(__SSE2__)
#define SLOT_BITS 1
static TN_ALWAYS_INLINE uint64_t slots_with(const tn_bucket *bucket, uint16_t tag) {
    __m128i equal =
        _mm_cmpeq_epi16(_mm_load_si128((const void *)bucket->tags), _mm_set1_epi16((short)tag));
    return (unsigned)_mm_movemask_epi8(_mm_packs_epi16(equal, _mm_setzero_si128()));
}
#elif defined(__aarch64__)
#define SLOT_BITS 8
static TN_ALWAYS_INLINE uint64_t slots_with(const tn_bucket *bucket, uint16_t tag) {
    uint8x8_t equal = vmovn_u16(vceqq_u16(vld1q_u16(bucket->tags), vdupq_n_u16(tag)));
    return vget_lane_u64(vreinterpret_u64_u8(equal), 0) & 0x0101010101010101;
}
#else
#define SLOT_BITS 1
static TN_ALWAYS_INLINE uint64_t slots_with(const tn_bucket *bucket, uint16_t tag) {
    uint64_t slots = 0;
    for (unsigned slot = 0; slot < TN_BUCKET_SLOTS; slot++)
        slots |= (uint64_t)(bucket->tags[slot] == tag) << slot;
    return slots;
}
#endif

static size_t first_slot(uint64_t slots) { return (size_t)__builtin_ctzll(slots) / SLOT_BITS; }

static void set_match(tn_bucket *bucket, size_t slot, tn_match match) {
    assert(match >> 48 == 0);
    memcpy(bucket->matches[slot], &match, sizeof bucket->matches[slot]);
}

typedef struct {
    uint64_t hash;
    uint8_t key_class;
    const tn_text *bytes; /* of a long key */
} key;

static TN_ALWAYS_INLINE bool has_key(const tn_row_layout *layout, const tn_row *row, key wanted) {
    return row->hash == wanted.hash && row->key_class == wanted.key_class &&
           (wanted.key_class != TN_KEY_LONG ||
            tn_long_keys_equal(tn_row_long_key(layout, row), *wanted.bytes));
}

typedef struct {
    tn_bucket *bucket;
    size_t slot;
    bool is_taken; /* by the key; if not, it is where the key would go */
} place;

static TN_ALWAYS_INLINE place find(const tn_row_layout *layout, tn_bucket_range range, key wanted) {
    for (tn_bucket *bucket = home_of(range, wanted.hash);;) {
        for (uint64_t slots = slots_with(bucket, tag_of(wanted.hash)); slots; slots &= slots - 1)
            if (has_key(layout, tn_match_first(tn_bucket_match(bucket, first_slot(slots))), wanted))
                return (place){bucket, first_slot(slots), true};
        uint64_t empty = slots_with(bucket, 0);
        if (TN_LIKELY(empty)) return (place){bucket, first_slot(empty), false};
        if (++bucket == range.buckets + range.count) bucket = range.buckets;
    }
}

/* Several passes, so that the misses of each are all in flight before the next needs them. */
void tn_hash_table_probe(const tn_hash_table *table, const tn_keys *keys,
                         const uint16_t *partitions, tn_matches *matches) {
    const tn_row_layout *layout = table->store->settings.layout;
    const tn_bucket_range *ranges = table->ranges;
    const uint16_t *tried = matches->tried.rows;
    const size_t count = matches->tried.count;
    tn_match *found = matches->found;
    const tn_bucket *homes[TN_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(homes[i] =
                               home_of(ranges[partitions[tried[i]]], keys->hashes[tried[i]]));

    uint16_t *candidates = matches->matched.rows;
    uint64_t tagged[TN_BATCH_ROWS];
    size_t candidate_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slots = slots_with(homes[i], tag_of(keys->hashes[tried[i]]));
        tagged[i] = slots;
        candidates[candidate_count] = (uint16_t)i;
        candidate_count += (slots | homes[i]->tags[TN_BUCKET_SLOTS - 1]) != 0;
    }
    memset(matches->found, 0, sizeof matches->found);
    tn_match any_list = 0;
    for (size_t k = 0; k < candidate_count; k++) {
        size_t i = candidates[k];
        candidates[k] = tried[i];
        if (!tagged[i]) continue; /* it may have overflowed */
        tn_match match = found[tried[i]] = tn_bucket_match(homes[i], first_slot(tagged[i]));
        tn_row_prefetch((const void *)match);
        any_list |= match;
    }
    for (size_t i = 0; tn_match_is_list(any_list) && i < candidate_count; i++)
        if (found[candidates[i]]) tn_row_prefetch(tn_match_first(found[candidates[i]]));

    size_t matched = 0;
    for (size_t i = 0; i < candidate_count; i++) {
        size_t row = candidates[i];
        key wanted = {keys->hashes[row], keys->classes[row], &keys->bytes[row]};
        if (TN_UNLIKELY(!found[row] || !has_key(layout, tn_match_first(found[row]), wanted))) {
            place at = find(layout, ranges[partitions[row]], wanted);
            found[row] = at.is_taken ? tn_bucket_match(at.bucket, at.slot) : 0;
        }
        candidates[matched] = (uint16_t)row;
        matched += found[row] != 0;
    }
    matches->matched.count = matched;
}

static TN_ALWAYS_INLINE place find_match(tn_bucket_range range, uint64_t hash, tn_match match) {
    for (tn_bucket *bucket = home_of(range, hash);;) {
        for (uint64_t slots = slots_with(bucket, tag_of(hash)); slots; slots &= slots - 1)
            if (TN_LIKELY(tn_bucket_match(bucket, first_slot(slots)) == match))
                return (place){bucket, first_slot(slots), true};
        if (++bucket == range.buckets + range.count) bucket = range.buckets;
    }
}

void tn_hash_table_find_slots(const tn_hash_table *table, const tn_keys *keys,
                              const uint16_t *partitions, const tn_matches *matches,
                              size_t *slots) {
    const tn_bucket *first = (const tn_bucket *)table->buckets.data;
    const tn_bucket_range *ranges = table->ranges;
    for (size_t i = 0, count = matches->matched.count; i < count; i++) {
        const size_t row = matches->matched.rows[i];
        const place at =
            find_match(ranges[partitions[row]], keys->hashes[row], matches->found[row]);
        slots[i] = (size_t)(at.bucket - first) * TN_BUCKET_SLOTS + at.slot;
    }
}

static TN_ALWAYS_INLINE place find_row(const tn_row_layout *layout, tn_bucket_range range,
                                       const tn_row *row) {
    tn_text bytes = row->key_class == TN_KEY_LONG ? tn_row_long_key(layout, row) : (tn_text){0};
    return find(layout, range, (key){row->hash, row->key_class, &bytes});
}

static size_t slot_number(tn_bucket_range range, place at) {
    return (size_t)(at.bucket - range.buckets) * TN_BUCKET_SLOTS + at.slot;
}

static uint32_t *dropped_in(const tn_hash_table *table, const tn_bucket *bucket) {
    return (uint32_t *)table->dropped.data +
           (bucket - (const tn_bucket *)table->buckets.data) * TN_BUCKET_SLOTS;
}

/* For a repeat that gets no place in a list. */
static void absorb(const tn_hash_table *table, place at, tn_row *row) {
    if (table->dropped.data) dropped_in(table, at.bucket)[at.slot]++;
    if (!table->store->settings.layout->has_position) return;
    tn_row *kept = (tn_row *)tn_bucket_match(at.bucket, at.slot);
    if (table->repeats == TN_FOLD_REPEATS) {
        tn_store64(kept + 1, tn_add_counts(tn_row_position(kept), tn_row_position(row)));
        tn_row_mark(row);
    } else if (tn_row_position(row) < tn_row_position(kept)) {
        set_match(at.bucket, at.slot, (tn_match)row);
    }
}

/* Gives each key a slot. Counts in `repeats`, made when first needed, each slot's further rows. */
static tn_status insert_keys(tn_hash_table *table, size_t partition, tn_buffer *repeats,
                             size_t *list_bytes) {
    const tn_row_store *store = table->store;
    const tn_row_layout *layout = store->settings.layout;
    const tn_bucket_range range = table->ranges[partition];
    for (unsigned lane = 0; lane < store->ctx->limits.threads; lane++) {
        for (const tn_block *block = tn_store_lane(store, lane, partition)->first; block;
             block = block->next) {
            for (tn_row *row = tn_block_first_row(block), *end = tn_block_end(block); row < end;
                 row = tn_row_after(row)) {
                __builtin_prefetch((char *)row + 16 * TN_CACHE_LINE);
                if (row->key_class == TN_KEY_NULL) continue;
                place at = find_row(layout, range, row);
                if (!at.is_taken) {
                    at.bucket->tags[at.slot] = tag_of(row->hash);
                    set_match(at.bucket, at.slot, (tn_match)row);
                    continue;
                }
                if (table->repeats >= TN_DROP_REPEATS) {
                    absorb(table, at, row);
                    continue;
                }
                if (!*list_bytes) {
                    size_t size = range.count * TN_BUCKET_SLOTS * sizeof(uint32_t);
                    TN_TRY(tn_buffer_reserve(store->ctx, repeats, size));
                    memset(repeats->data, 0, size);
                }
                bool second = ((uint32_t *)repeats->data)[slot_number(range, at)]++ == 0;
                *list_bytes +=
                    sizeof(tn_row *) + (second ? sizeof(tn_row_list) + sizeof(tn_row *) : 0);
            }
        }
    }
    return TN_OK;
}

static void make_empty_lists(tn_bucket_range range, const uint32_t *repeats, char *room) {
    for (size_t number = 0; number < range.count * TN_BUCKET_SLOTS; number++) {
        if (!repeats[number]) continue;
        tn_bucket *bucket = &range.buckets[number / TN_BUCKET_SLOTS];
        tn_row_list *list = (tn_row_list *)room;
        list->count = 0;
        list->rows[0] =
            (tn_row *)tn_bucket_match(bucket, number % TN_BUCKET_SLOTS); /* to be found by */
        set_match(bucket, number % TN_BUCKET_SLOTS, (tn_match)list + 1);
        room = (char *)(list->rows + repeats[number] + 1);
    }
}

typedef struct {
    const tn_block *block; /* NULL at the lane's end */
    tn_row *row;
} lane_cursor;

static lane_cursor cursor_at(const tn_block *block) {
    return (lane_cursor){block, block ? tn_block_first_row(block) : NULL};
}

static bool have_same_columns(const tn_row_layout *layout, const tn_row *a, const tn_row *b) {
    const size_t start = layout->key_offset;
    return a->size == b->size &&
           memcmp((const char *)a + start, (const char *)b + start, a->size - start) == 0;
}

static void add_to_list(const tn_hash_table *table, tn_row_list *list, tn_row *row) {
    if (table->repeats != TN_THIN_REPEATS || list->count < LONG_LIST ||
        !have_same_columns(table->store->settings.layout, list->rows[list->count - 1], row))
        list->rows[list->count++] = row;
}

/* Each lane is in input order, so merging the lanes by position puts the lists in it too. */
static void fill_lists(const tn_hash_table *table, size_t partition) {
    const tn_row_layout *layout = table->store->settings.layout;
    const tn_bucket_range range = table->ranges[partition];
    const unsigned lanes = table->store->ctx->limits.threads;
    lane_cursor cursors[TN_MAX_THREADS];
    for (unsigned i = 0; i < lanes; i++)
        cursors[i] = cursor_at(tn_store_lane(table->store, i, partition)->first);
    for (;;) {
        lane_cursor *first = NULL;
        uint64_t least = UINT64_MAX, next_least = UINT64_MAX;
        for (unsigned i = 0; i < lanes; i++) {
            if (!cursors[i].block) continue;
            uint64_t position = layout->has_position ? tn_row_position(cursors[i].row) : i;
            next_least = tn_min(next_least, tn_max(least, position));
            if (position < least) least = position, first = &cursors[i];
        }
        if (!first) return;
        tn_row *row = first->row, *end = tn_block_end(first->block);
        do {
            if (row->key_class != TN_KEY_NULL) {
                place at = find_row(layout, range, row);
                tn_match match = tn_bucket_match(at.bucket, at.slot);
                if (tn_match_is_list(match)) add_to_list(table, tn_match_list(match), row);
            }
            row = tn_row_after(row);
        } while (row < end && (!layout->has_position || tn_row_position(row) < next_least));
        *first = row < end ? (lane_cursor){first->block, row} : cursor_at(first->block->next);
    }
}

static int compare_positions(const void *a, const void *b) {
    uint64_t first = tn_row_position(*(tn_row *const *)a),
             second = tn_row_position(*(tn_row *const *)b);
    return (first > second) - (first < second);
}

static void sort_lists(char *lists, size_t bytes) {
    for (char *at = lists; at < lists + bytes;) {
        tn_row_list *list = (tn_row_list *)at;
        qsort(list->rows, list->count, sizeof(tn_row *), compare_positions);
        at = (char *)(list->rows + list->count);
    }
}

static tn_status build_partition(tn_hash_table *table, size_t partition, tn_buffer *repeats) {
    tn_bucket_range range = table->ranges[partition];
    memset(range.buckets, 0, range.count * sizeof(tn_bucket));
    if (table->dropped.data)
        memset(dropped_in(table, range.buckets), 0,
               range.count * TN_BUCKET_SLOTS * sizeof(uint32_t));
    size_t list_bytes = 0;
    TN_TRY(insert_keys(table, partition, repeats, &list_bytes));
    if (!list_bytes) return TN_OK;
    TN_TRY(tn_buffer_reserve(table->store->ctx, &table->lists[partition], list_bytes));
    make_empty_lists(range, (const uint32_t *)repeats->data, table->lists[partition].data);
    fill_lists(table, partition);
    if (table->repeats == TN_SORT_REPEATS) sort_lists(table->lists[partition].data, list_bytes);
    return TN_OK;
}

typedef struct {
    tn_hash_table *table;
    size_t largest; /* goes first, so that a hot key's partition is not left for last */
    atomic_size_t taken;
} building;

static tn_status build_partitions(void *argument, unsigned worker) {
    (void)worker;
    building *self = argument;
    const tn_row_store *store = self->table->store;
    const size_t count = store->settings.partition_count;
    tn_buffer repeats = {0};
    tn_status status = TN_OK;
    for (size_t taken; status == TN_OK && (taken = self->taken++) < count;) {
        status = tn_check_cancelled(store->ctx);
        if (status == TN_OK)
            status = build_partition(self->table, (self->largest + taken) % count, &repeats);
    }
    tn_buffer_free(store->ctx, &repeats);
    return status;
}

tn_status tn_hash_table_build(tn_hash_table *table, tn_row_store *store, tn_repeats repeats) {
    tn_context *ctx = store->ctx;
    const size_t count = store->settings.partition_count;
    *table = (tn_hash_table){.store = store, .repeats = repeats};
    table->ranges = TN_NEW(ctx, &table->arena, tn_bucket_range, count);
    table->lists = TN_NEW(ctx, &table->arena, tn_buffer, count);
    if (!table->ranges || !table->lists) return TN_FAILED;

    building self = {.table = table};
    for (size_t i = 0; i < count; i++) {
        uint64_t rows = store->partitions[i].spilled ? 0 : store->partitions[i].rows;
        if (rows > UINT32_MAX)
            return tn_fail(ctx, "too many rows for one hash table; lower --memory");
        table->ranges[i].count = rows / ROWS_PER_BUCKET + 1;
        table->bucket_count += table->ranges[i].count;
        if (table->ranges[i].count > table->ranges[self.largest].count) self.largest = i;
    }
    table->bytes = table->bucket_count * sizeof(tn_bucket);
    TN_TRY(tn_buffer_reserve(ctx, &table->buckets, table->bytes));
    if (repeats == TN_COUNT_REPEATS)
        TN_TRY(tn_buffer_reserve(ctx, &table->dropped,
                                 table->bucket_count * TN_BUCKET_SLOTS * sizeof(uint32_t)));
    table->bytes += table->dropped.capacity;
    for (size_t i = 0, first = 0; i < count; first += table->ranges[i++].count)
        table->ranges[i].buckets = (tn_bucket *)table->buckets.data + first;
    TN_TRY(tn_parallel(ctx, tn_min(count, store->resident_rows / ROWS_PER_WORKER), build_partitions,
                       &self));
    for (size_t i = 0; i < count; i++) table->bytes += table->lists[i].capacity;
    return TN_OK;
}

void tn_hash_table_destroy(tn_hash_table *table) {
    if (!table->store) return;
    tn_context *ctx = table->store->ctx;
    for (size_t i = 0; table->lists && i < table->store->settings.partition_count; i++)
        tn_buffer_free(ctx, &table->lists[i]);
    tn_buffer_free(ctx, &table->buckets);
    tn_buffer_free(ctx, &table->dropped);
    tn_arena_free(ctx, &table->arena);
    *table = (tn_hash_table){0};
}

static uint64_t rows_in(const tn_bucket *bucket) {
    uint64_t rows = 0;
    for (size_t slot = 0; slot < TN_BUCKET_SLOTS && bucket->tags[slot]; slot++) {
        tn_match match = tn_bucket_match(bucket, slot);
        rows += tn_match_is_list(match) ? tn_match_list(match)->count : 1;
    }
    return rows;
}

void tn_hash_table_tally(const tn_hash_table *table, tn_bucket_histogram *histogram) {
    for (size_t i = 0; i < table->store->settings.partition_count; i++) {
        for (size_t k = 0; !table->store->partitions[i].spilled && k < table->ranges[i].count;
             k++) {
            uint64_t rows = rows_in(&table->ranges[i].buckets[k]);
            size_t bin = tn_min(rows, TN_BUCKET_SLOTS);
            for (uint64_t most = TN_BUCKET_SLOTS; most < rows; most *= 2) bin++;
            histogram->buckets[bin]++;
            histogram->total++;
            histogram->rows += rows;
            histogram->largest = tn_max(histogram->largest, rows);
        }
    }
}
