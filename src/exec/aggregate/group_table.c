#include "exec/aggregate/group_table.h"

#define ADDRESS_MASK (((uint64_t)1 << 48) - 1)
#define CACHED_SLOTS 16384 /* up to this many, prefetching costs more than it saves */

/* A slice's groups, its text and a chunk of either pile are each at most one part of the limit.
 * Text that replaces other text may take twice its size. */
#define PARTS 16
#define SPARE_PARTS 5
#define MIN_CHUNK 256

typedef struct {
    uint64_t hash;
    uint32_t key_size;
    uint8_t key_class;
    const char *key; /* if it is long; absent where no key can be */
} group_header;

static const tn_keys no_key;

size_t tn_group_header_size(tn_schema key) {
    bool is_short = key.count == 0 || (key.count == 1 && key.fields->type == TN_INT64);
    return is_short ? offsetof(group_header, key) : sizeof(group_header);
}

void tn_group_table_init(tn_context *ctx, tn_group_table *table, const tn_recipe *recipe,
                         size_t limit) {
    *table = (tn_group_table){
        .recipe = recipe,
        .limit = limit,
        .slice_rows = tn_clamp(limit / PARTS / recipe->group_size, 1, TN_BATCH_ROWS),
    };
    size_t chunk = tn_clamp(limit / PARTS, MIN_CHUNK, TN_HUGE_PAGE);
    tn_pile_init(ctx, &table->groups, chunk);
    tn_pile_init(ctx, &table->texts, chunk);
}

void tn_group_table_free(tn_group_table *table) {
    tn_buffer_free(table->groups.ctx, &table->slots);
    tn_pile_free(&table->groups);
    tn_pile_free(&table->texts);
}

/* At most half of the slots are used. */
static size_t slots_for(size_t groups) { return tn_power_of_two_below(4 * groups - 1); }

void tn_group_table_clear(tn_group_table *table, size_t expected) {
    tn_pile_clear(&table->groups);
    tn_pile_clear(&table->texts);
    table->count = table->slot_count = 0;
    table->first_slot_count = tn_min(slots_for(expected + table->slice_rows),
                                     tn_power_of_two_below(table->limit / 8 / sizeof(uint64_t)));
}

static size_t bytes_in(const tn_group_table *table) {
    return table->slots.capacity + table->groups.bytes + table->texts.bytes;
}

static size_t slots_needed(const tn_group_table *table) {
    return tn_max(slots_for(table->count + table->slice_rows), table->first_slot_count);
}

bool tn_group_table_is_full(const tn_group_table *table) {
    size_t slots = tn_max(table->slots.capacity, slots_needed(table) * sizeof(uint64_t));
    return table->count && slots + table->groups.bytes + table->texts.bytes >
                               table->limit / PARTS * (PARTS - SPARE_PARTS);
}

static TN_ALWAYS_INLINE group_header *header_of(char *group) { return (group_header *)group; }

static TN_ALWAYS_INLINE char *group_in(uint64_t slot) { return (char *)(slot & ADDRESS_MASK); }

static TN_ALWAYS_INLINE uint64_t slot_for(char *group) {
    return (header_of(group)->hash & ~ADDRESS_MASK) | (uintptr_t)group;
}

bool tn_group_table_can_split(const tn_group_table *table) {
    tn_pile_cursor cursor = tn_pile_start(&table->groups);
    char *first, *other;
    if (!tn_pile_next(&cursor, table->recipe->group_size, &first, 1)) return false;
    while (tn_pile_next(&cursor, table->recipe->group_size, &other, 1))
        if (header_of(other)->hash != header_of(first)->hash) return true;
    return false;
}

/* New slots are filled from the groups, so the old ones can go first. */
static tn_status reserve_slots(tn_group_table *table) {
    const size_t slot_count = slots_needed(table), mask = slot_count - 1;
    if (slot_count <= table->slot_count) return TN_OK;
    TN_TRY(tn_buffer_reserve(table->groups.ctx, &table->slots, slot_count * sizeof(uint64_t)));
    uint64_t *slots = memset(table->slots.data, 0, slot_count * sizeof(uint64_t));
    table->slot_count = slot_count;
    tn_pile_cursor cursor = tn_pile_start(&table->groups);
    char *groups[TN_BATCH_ROWS];
    for (size_t count;
         (count = tn_pile_next(&cursor, table->recipe->group_size, groups, TN_COUNT(groups)));) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&slots[header_of(groups[i])->hash & mask], 1);
        for (size_t i = 0; i < count; i++) {
            size_t at = header_of(groups[i])->hash & mask;
            while (slots[at]) at = (at + 1) & mask;
            slots[at] = slot_for(groups[i]);
        }
    }
    return TN_OK;
}

static TN_ALWAYS_INLINE char *new_group(tn_group_table *table, const tn_keys *keys, size_t row) {
    const size_t size = table->recipe->group_size;
    char *group = tn_pile_take(&table->groups, size);
    if (!group) return NULL;
    for (size_t at = 0; at < size; at += TN_SLACK) memset(group + at, 0, TN_SLACK);
    group_header *header = header_of(group);
    header->hash = keys->hashes[row];
    header->key_class = keys->classes[row];
    table->count++;
    if (header->key_class != TN_KEY_LONG) return group;
    char *key = tn_pile_take(&table->texts, keys->bytes[row].size);
    if (!key) return NULL;
    tn_copy(key, keys->bytes[row]);
    header->key = key;
    header->key_size = (uint32_t)keys->bytes[row].size;
    return group;
}

tn_status tn_group_table_add_empty(tn_group_table *table) {
    return new_group(table, &no_key, 0) ? TN_OK : TN_FAILED;
}

static TN_ALWAYS_INLINE bool holds(uint64_t slot, const tn_keys *keys, size_t row) {
    if ((slot ^ keys->hashes[row]) & ~ADDRESS_MASK) return false;
    const group_header *header = header_of(group_in(slot));
    return header->hash == keys->hashes[row] && header->key_class == keys->classes[row] &&
           (header->key_class != TN_KEY_LONG ||
            tn_long_keys_equal((tn_text){header->key, header->key_size}, keys->bytes[row]));
}

/* Inlined, as a compiler may drop a call that only prefetches. */
static TN_ALWAYS_INLINE void prefetch_groups(const tn_group_table *table, const uint64_t *hashes,
                                             size_t count) {
    const uint64_t *slots = (const uint64_t *)table->slots.data;
    const size_t mask = table->slot_count - 1;
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&slots[hashes[i] & mask]);
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = slots[hashes[i] & mask];
        bool is_likely = !((slot ^ hashes[i]) & ~ADDRESS_MASK);
        tn_row_prefetch(is_likely ? group_in(slot) : table->slots.data);
    }
}

/* Finds or makes the groups of the slice's rows up to `end`. */
static tn_status find_groups(tn_group_table *table, const tn_keys *keys, tn_group_slice *slice,
                             size_t end) {
    TN_TRY(reserve_slots(table));
    if (table->slot_count > CACHED_SLOTS)
        prefetch_groups(table, keys->hashes + slice->first, end - slice->first);
    uint64_t *slots = (uint64_t *)table->slots.data;
    const size_t mask = table->slot_count - 1;
    size_t founders = 0;
    for (size_t row = slice->first; row < end; row++) {
        size_t at = keys->hashes[row] & mask;
        while (slots[at] && !holds(slots[at], keys, row)) at = (at + 1) & mask;
        if (!slots[at]) {
            char *group = new_group(table, keys, row);
            if (!group) return TN_FAILED;
            slots[at] = slot_for(group);
            slice->founders.rows[founders++] = (uint16_t)row;
        }
        slice->groups[row] = group_in(slots[at]);
    }
    slice->founders.count = founders;
    return TN_OK;
}

static tn_status find_only_group(tn_group_table *table, tn_group_slice *slice) {
    TN_TRY(find_groups(table, &no_key, slice, slice->first + 1));
    char *group = slice->groups[slice->first];
    for (size_t row = slice->first; row < slice->end; row++) slice->groups[row] = group;
    return TN_OK;
}

/* The most text that the table might keep of these rows. */
static size_t text_size(const tn_group_table *table, const tn_feed *feed, size_t first,
                        size_t end) {
    const tn_keys *keys = feed->batch->keys;
    size_t size = 0;
    if (keys && memchr(keys->classes + first, TN_KEY_LONG, end - first))
        for (size_t row = first; row < end; row++)
            size += keys->classes[row] == TN_KEY_LONG ? keys->bytes[row].size : 0;
    for (size_t i = 0; i < table->recipe->partial.count; i++) {
        const tn_accumulator *accumulator = &feed->accumulators[i];
        if (!tn_is_text(table->recipe->partial.fields[i].type) ||
            !tn_accumulator_takes(accumulator, feed->distinct))
            continue;
        const tn_text *values = feed->batch->columns[accumulator->input].values;
        for (size_t row = first; row < end; row++) size += values[row].size;
    }
    return size;
}

static size_t next_slice_size(const tn_group_table *table, const tn_feed *feed) {
    size_t first = feed->taken, rows = tn_min(feed->batch->count - first, table->slice_rows);
    while (rows > 1 && text_size(table, feed, first, first + rows) > table->limit / PARTS)
        rows /= 2;
    return rows;
}

tn_status tn_group_table_take(tn_group_table *table, tn_feed *feed) {
    const tn_batch *batch = feed->batch;
    tn_group_slice slice;
    slice.columns = batch->columns;
    slice.first = feed->taken;
    slice.end = feed->taken += next_slice_size(table, feed);
    slice.is_one_group = !batch->keys;
    TN_TRY(batch->keys ? find_groups(table, batch->keys, &slice, slice.end)
                       : find_only_group(table, &slice));
    for (size_t i = 0; i < table->recipe->partial.count; i++)
        if (tn_accumulator_takes(&feed->accumulators[i], feed->distinct))
            TN_TRY(tn_accumulate(&feed->accumulators[i], &slice, &table->texts));
    table->peak = tn_max(table->peak, bytes_in(table));
    return TN_OK;
}

tn_batch tn_group_table_export(const tn_group_table *table, tn_pile_cursor *cursor,
                               tn_row_decoder *storage) {
    const tn_recipe *recipe = table->recipe;
    char *groups[TN_BATCH_ROWS];
    size_t count = tn_pile_next(cursor, recipe->group_size, groups, table->groups.ctx->batch_rows);
    for (size_t i = 0; i < count; i++) {
        const group_header *header = header_of(groups[i]);
        storage->keys.hashes[i] = header->hash;
        storage->keys.classes[i] = header->key_class;
        if (header->key_class == TN_KEY_LONG)
            storage->key_bytes[i] = (tn_text){header->key, header->key_size};
    }
    for (size_t i = 0; i < recipe->partial.count; i++)
        tn_export_states(&recipe->accumulators[i], groups, count, &storage->vectors, i);
    return (tn_batch){count, storage->vectors.columns, .keys = &storage->keys};
}
