#include "exec/aggregate/group_table.h"

#define ADDRESS_MASK (((uint64_t)1 << 48) - 1)
#define CACHED_SLOTS 16384       /* up to this many, prefetching costs more than it saves */
#define MOST_PREFETCHED 512      /* bytes of a key */
#define DENSE_SLOTS_PER_HASHED 8 /* at most; but one while keys do not repeat */
#define MOST_CODES 4096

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
        .least = INT64_MAX,
        .most = INT64_MIN,
        .slice_rows = tn_clamp(limit / PARTS / recipe->group_size, 1, TN_BATCH_ROWS),
    };
    size_t chunk = tn_clamp(limit / PARTS, MIN_CHUNK, TN_HUGE_PAGE);
    tn_pile_init(ctx, &table->groups, chunk);
    tn_pile_init(ctx, &table->texts, chunk);
}

void tn_group_table_free(tn_group_table *table) {
    tn_buffer_free(table->groups.ctx, &table->slots);
    tn_buffer_free(table->groups.ctx, &table->by_code);
    tn_pile_free(&table->groups);
    tn_pile_free(&table->texts);
}

/* At most half of the slots are used. */
static size_t slots_for(size_t groups) { return tn_power_of_two_below(4 * groups - 1); }

void tn_group_table_clear(tn_group_table *table, size_t expected) {
    tn_pile_clear(&table->groups);
    tn_pile_clear(&table->texts);
    table->count = table->slot_count = 0;
    table->is_dense = false;
    table->dictionary = 0;
    table->least = INT64_MAX;
    table->most = INT64_MIN;
    table->first_slot_count = tn_min(slots_for(expected + table->slice_rows),
                                     tn_power_of_two_below(table->limit / 8 / sizeof(uint64_t)));
}

void tn_group_table_keep_hashed(tn_group_table *table) {
    table->least = INT64_MIN;
    table->most = INT64_MAX;
}

size_t tn_group_table_bytes(const tn_group_table *table) {
    return table->slots.capacity + table->by_code.capacity + table->groups.bytes +
           table->texts.bytes;
}

static size_t slots_needed(const tn_group_table *table) {
    return tn_max(slots_for(table->count + table->slice_rows), table->first_slot_count);
}

static size_t usable_bytes(const tn_group_table *table) {
    return table->limit / PARTS * (PARTS - SPARE_PARTS);
}

bool tn_group_table_is_full(const tn_group_table *table) {
    size_t slots = tn_max(table->slots.capacity, slots_needed(table) * sizeof(uint64_t));
    return table->count && slots + table->groups.bytes + table->texts.bytes > usable_bytes(table);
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

/* The last of a dense table's slots is for NULL. */
static TN_ALWAYS_INLINE size_t dense_place(uint64_t base, size_t last, uint64_t key,
                                           uint8_t key_class) {
    return tn_min((key - base) | -(uint64_t)(key_class == TN_KEY_NULL_EQUAL), last);
}

static bool suits_dense_slots(const tn_group_table *table) {
    const size_t held = table->groups.bytes + table->texts.bytes,
                 room = usable_bytes(table) - tn_min(held, usable_bytes(table)),
                 most = slots_needed(table) * (table->meets_strangers ? 1 : DENSE_SLOTS_PER_HASHED);
    return table->most >= table->least && (uint64_t)table->most - (uint64_t)table->least <
                                              tn_min(most, room / sizeof(uint64_t) / PARTS);
}

static bool slots_suffice(const tn_group_table *table) {
    if (!table->is_dense)
        return slots_needed(table) <= table->slot_count && !suits_dense_slots(table);
    return table->most >= table->least &&
           (uint64_t)table->least - table->base < table->slot_count - 1 &&
           (uint64_t)table->most - table->base < table->slot_count - 1 &&
           (uint64_t)table->most - (uint64_t)table->least < table->slot_count;
}

/* A dense table has room for half as many keys again, so that it is seldom made anew. */
static void choose_slots(tn_group_table *table) {
    const uint64_t range = (uint64_t)table->most - (uint64_t)table->least;
    table->is_dense = suits_dense_slots(table);
    table->slot_count = table->is_dense ? range + range / 2 + 2 : slots_needed(table);
    table->base = (uint64_t)table->least - range / 4;
}

/* New slots are filled from the groups, so the old ones can go first. */
static tn_status reserve_slots(tn_group_table *table) {
    if (slots_suffice(table)) return TN_OK;
    choose_slots(table);
    tn_context *ctx = table->groups.ctx;
    const size_t last = table->slot_count - 1, size = table->slot_count * sizeof(uint64_t);
    TN_TRY(tn_buffer_reserve(ctx, &table->slots, size));
    uint64_t *slots = memset(table->slots.data, 0, size);
    tn_pile_cursor cursor = tn_pile_start(&table->groups);
    char *groups[TN_BATCH_ROWS];
    size_t places[TN_BATCH_ROWS];
    for (size_t count;
         (count = tn_pile_next(&cursor, table->recipe->group_size, groups, TN_COUNT(groups)));) {
        for (size_t i = 0; i < count; i++) {
            const group_header *header = header_of(groups[i]);
            places[i] = table->is_dense
                            ? dense_place(table->base, last, tn_short_key_of(ctx, header->hash),
                                          header->key_class)
                            : header->hash & last;
            __builtin_prefetch(&slots[places[i]], 1);
        }
        for (size_t i = 0; i < count; i++) {
            size_t at = places[i];
            while (slots[at]) at = (at + 1) & last;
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

static TN_ALWAYS_INLINE bool has_key_of(const group_header *header, const tn_keys *keys,
                                        size_t row) {
    return header->hash == keys->hashes[row] && header->key_class == keys->classes[row] &&
           (header->key_class != TN_KEY_LONG ||
            tn_long_keys_equal((tn_text){header->key, header->key_size}, keys->bytes[row]));
}

static TN_ALWAYS_INLINE bool holds(uint64_t slot, const tn_keys *keys, size_t row) {
    return (slot ^ keys->hashes[row]) <= ADDRESS_MASK &&
           has_key_of(header_of(group_in(slot)), keys, row);
}

/* Inlined, as a compiler may drop a call that only prefetches. */
static TN_ALWAYS_INLINE void prefetch_key(const group_header *header) {
    const size_t size = tn_min(header->key_size, MOST_PREFETCHED);
    for (size_t at = 0; at < size; at += TN_CACHE_LINE) __builtin_prefetch(header->key + at);
    __builtin_prefetch(header->key + size - 1);
}

static bool knows_codes(const tn_group_table *table, const tn_keys *keys) {
    return keys->coding && keys->coding->dictionary == table->dictionary;
}

/* The groups of a short dictionary's entries are remembered, until there is another. */
static tn_status take_up_codes(tn_group_table *table, const tn_keys *keys) {
    if (!keys->coding || knows_codes(table, keys)) return TN_OK;
    const size_t size = keys->coding->count * sizeof(char *);
    if (keys->coding->count > MOST_CODES || size > table->limit / PARTS / PARTS) return TN_OK;
    TN_TRY(tn_buffer_reserve(table->groups.ctx, &table->by_code, size));
    memset(table->by_code.data, 0, size);
    table->dictionary = keys->coding->dictionary;
    return TN_OK;
}

/* Each way of looking gives the rows their groups, but NULL to some that it is not sure of. It does
 * not branch on what it finds, and so its cache misses overlap. */

static TN_VECTORISED void look_in_dense(const tn_group_table *table, const tn_keys *restrict keys,
                                        size_t first, size_t end, char **restrict groups) {
    const uint64_t *slots = (const uint64_t *)table->slots.data, base = table->base;
    const int64_t *integers = keys->integers;
    const size_t last = table->slot_count - 1;
    size_t places[TN_BATCH_ROWS];
    for (size_t row = first; row < end; row++)
        places[row] = dense_place(base, last, (uint64_t)integers[row], keys->classes[row]);
#pragma GCC unroll 4
    for (size_t row = first; row < end; row++) groups[row] = group_in(slots[places[row]]);
    for (size_t row = first; table->count > CACHED_SLOTS && row < end; row++)
        __builtin_prefetch(groups[row] ? groups[row] + sizeof(group_header) : NULL);
}

static void look_by_codes(const tn_group_table *table, const uint32_t *codes, size_t first,
                          size_t end, char **restrict groups) {
    char *const *known = (char *const *)table->by_code.data;
#pragma GCC unroll 4
    for (size_t row = first; row < end; row++) groups[row] = known[codes[row]];
}

static void look_in_hashed(const tn_group_table *table, const tn_keys *restrict keys, size_t first,
                           size_t end, char **restrict groups) {
    static const group_header nobody = {.key_class = TN_KEY_NULL};
    const uint64_t *slots = (const uint64_t *)table->slots.data, *hashes = keys->hashes;
    const size_t mask = table->slot_count - 1;
    for (size_t row = first; row < end; row++) {
        const uint64_t hash = hashes[row], one = slots[hash & mask],
                       next = slots[(hash + 1) & mask];
        const uint64_t slot = one ^ ((one ^ next) & -(uint64_t)((one ^ hash) > ADDRESS_MASK));
        const uint64_t is_likely = -(uint64_t)(((slot ^ hash) <= ADDRESS_MASK) & (slot != 0));
        groups[row] = group_in((slot & is_likely) | ((uintptr_t)&nobody & ~is_likely));
        tn_row_prefetch(groups[row]);
    }
    for (size_t row = first; row < end; row++) {
        const group_header *header = header_of(groups[row]);
        const bool is_same =
            (header->hash == hashes[row]) & (header->key_class == keys->classes[row]);
        groups[row] = (char *)((uintptr_t)groups[row] & -(uintptr_t)is_same);
    }
    if (!memchr(keys->classes + first, TN_KEY_LONG, end - first)) return;
    for (size_t row = first; row < end; row++)
        if (groups[row] && keys->classes[row] == TN_KEY_LONG) prefetch_key(header_of(groups[row]));
    for (size_t row = first; row < end; row++)
        if (groups[row] && !has_key_of(header_of(groups[row]), keys, row)) groups[row] = NULL;
}

/* Lists the rows that are still without a group. A hashed table gains nothing by looking first if
 * it is in the cache, or has few of the keys. */
static TN_VECTORISED size_t look(const tn_group_table *table, const tn_keys *keys,
                                 tn_group_slice *slice, size_t end, uint16_t *unsure) {
    const size_t first = slice->first;
    char **groups = slice->groups;
    const bool is_large = table->slot_count > CACHED_SLOTS;
    const uint64_t *slots = (const uint64_t *)table->slots.data;
    for (size_t row = first; is_large && !table->is_dense && row < end; row++)
        __builtin_prefetch(&slots[keys->hashes[row] & (table->slot_count - 1)]);
    if (table->is_dense) {
        look_in_dense(table, keys, first, end, groups);
    } else if (knows_codes(table, keys)) {
        look_by_codes(table, keys->coding->codes, first, end, groups);
    } else if (is_large && !table->meets_strangers) {
        look_in_hashed(table, keys, first, end, groups);
    } else {
        for (size_t i = 0; i < end - first; i++) unsure[i] = (uint16_t)(first + i);
        return end - first;
    }
    uint8_t flags[TN_BATCH_ROWS], any = 0;
    memset(flags, 0, first);
    for (size_t row = first; row < end; row++) flags[row] = !groups[row];
    for (size_t row = first; row < end; row++) any |= flags[row];
    return any ? tn_list_flagged(flags, end, unsure) : 0;
}

/* Finds or makes the groups of the slice's rows up to `end`. */
static tn_status find_groups(tn_group_table *table, const tn_keys *keys, tn_group_slice *slice,
                             size_t end) {
    if (!keys->integers)
        tn_group_table_keep_hashed(table);
    else if (table->least != INT64_MIN || table->most != INT64_MAX)
        tn_keys_widen_range(keys, slice->first, end, &table->least, &table->most);
    TN_TRY(reserve_slots(table));
    TN_TRY(take_up_codes(table, keys));
    assert(keys->integers || !table->is_dense);
    uint16_t unsure[TN_BATCH_ROWS];
    const size_t count = look(table, keys, slice, end, unsure);
    size_t founders = 0;
    uint64_t *slots = (uint64_t *)table->slots.data;
    const size_t last = table->slot_count - 1;
    for (size_t i = 0; i < count; i++) {
        const size_t row = unsure[i];
        size_t at = keys->hashes[row] & last;
        if (table->is_dense)
            at = dense_place(table->base, last, (uint64_t)keys->integers[row], keys->classes[row]);
        else
            while (slots[at] && !holds(slots[at], keys, row)) at = (at + 1) & last;
        if (!slots[at]) {
            char *group = new_group(table, keys, row);
            if (!group) return TN_FAILED;
            slots[at] = slot_for(group);
            slice->founders.rows[founders++] = (uint16_t)row;
        }
        slice->groups[row] = group_in(slots[at]);
    }
    slice->founders.count = founders;
    table->meets_strangers = founders > (end - slice->first) / 8 * 7;
    for (size_t i = 0, noted = knows_codes(table, keys) ? count : 0; i < noted; i++)
        ((char **)table->by_code.data)[keys->coding->codes[unsure[i]]] = slice->groups[unsure[i]];
    return TN_OK;
}

static TN_VECTORISED void share_group(char **groups, size_t first, size_t end) {
    char *group = groups[first];
    for (size_t row = first; row < end; row++) groups[row] = group;
}

static tn_status find_only_group(tn_group_table *table, tn_group_slice *slice) {
    TN_TRY(find_groups(table, &no_key, slice, slice->first + 1));
    share_group(slice->groups, slice->first, slice->end);
    return TN_OK;
}

/* The most text that the table might keep of these rows. */
static TN_VECTORISED size_t text_size(const tn_group_table *table, const tn_feed *feed,
                                      size_t first, size_t end) {
    const tn_keys *keys = feed->batch->keys;
    size_t size = 0;
    if (keys && memchr(keys->classes + first, TN_KEY_LONG, end - first))
        for (size_t row = first; row < end; row++)
            size += keys->bytes[row].size & -(size_t)(keys->classes[row] == TN_KEY_LONG);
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
    table->peak = tn_max(table->peak, tn_group_table_bytes(table));
    return TN_OK;
}

tn_batch tn_groups_export(const tn_recipe *recipe, char *const *groups, size_t count,
                          tn_row_decoder *storage) {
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

tn_batch tn_group_table_export(const tn_group_table *table, tn_pile_cursor *cursor,
                               tn_row_decoder *storage) {
    const tn_recipe *recipe = table->recipe;
    char *groups[TN_BATCH_ROWS];
    size_t count = tn_pile_next(cursor, recipe->group_size, groups, table->groups.ctx->batch_rows);
    return tn_groups_export(recipe, groups, count, storage);
}

void tn_groups_prefetch(char *const *groups, size_t count) {
    for (size_t i = 0; i < count; i++) tn_row_prefetch(groups[i]);
    for (size_t i = 0; i < count; i++)
        if (header_of(groups[i])->key_class == TN_KEY_LONG) prefetch_key(header_of(groups[i]));
}

void tn_group_table_list(const tn_group_table *table, tn_partitioner partitioner, char **listed,
                         size_t *ends) {
    char *groups[TN_BATCH_ROWS];
    memset(ends, 0, partitioner.count * sizeof *ends);
    for (int is_placing = 0; is_placing <= 1; is_placing++) {
        tn_pile_cursor cursor = tn_pile_start(&table->groups);
        for (size_t count; (count = tn_pile_next(&cursor, table->recipe->group_size, groups,
                                                 TN_COUNT(groups)));) {
            for (size_t i = 0; i < count; i++) {
                const size_t place =
                    ends[tn_partition_of(partitioner, header_of(groups[i])->hash)]++;
                if (is_placing) listed[place] = groups[i];
            }
        }
        for (size_t i = 0, start = 0; !is_placing && i < partitioner.count; i++) {
            const size_t size = ends[i];
            ends[i] = start;
            start += size;
        }
    }
}
