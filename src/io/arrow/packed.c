#include "io/arrow/packed.h"

#include "base/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Before a part: its size, or this. */
#define NULL_PART UINT32_MAX

typedef struct {
    const tn_arrow_type *type;
    const struct ArrowArray *array; /* NULL if the value is */
    size_t place;
} value;

static value value_at(const tn_arrow_type *type, const struct ArrowArray *array, size_t index) {
    size_t place = (size_t)array->offset + index;
    if (type->kind == TN_ARROW_NULL) return (value){0};
    const uint8_t *validity = tn_arrow_validity(array);
    if (validity && !tn_bit(validity, place)) return (value){0};
    if (!type->dictionary) return (value){type, array, place};
    return value_at(type->dictionary, array->dictionary,
                    (size_t)tn_integer_in(array->buffers[TN_VALUES_BUFFER], place, type->size,
                                          type->kind == TN_ARROW_SIGNED));
}

static bool is_nested(const tn_arrow_type *type) { return type->kind >= TN_ARROW_LIST; }

static tn_text plain_bytes(value plain) {
    const char *values = plain.array->buffers[TN_VALUES_BUFFER];
    size_t size = plain.type->size;
    if (plain.type->kind == TN_ARROW_BOOLEAN)
        return (tn_text){&"\0\1"[tn_bit(values, plain.place)], 1};
    if (plain.type->kind == TN_ARROW_VIEW) return tn_viewed(plain.array, plain.place);
    size_t start = plain.place * size;
    if (plain.type->kind == TN_ARROW_BYTES) {
        start = tn_offset_in(values, plain.place, size);
        size = tn_offset_in(values, plain.place + 1, size) - start;
        values = plain.array->buffers[TN_DATA_BUFFER];
    }
    return size ? (tn_text){values + start, size} : tn_no_text();
}

/* Returns the size. Only measures if `to` is NULL. */
static size_t pack(value whole, char *to) {
    const tn_arrow_type *type = whole.type;
    if (!is_nested(type)) {
        tn_text bytes = plain_bytes(whole);
        if (to) memcpy(to, bytes.data, bytes.size);
        return bytes.size;
    }
    bool is_struct = type->kind == TN_ARROW_STRUCT;
    size_t first = whole.place * type->size, count = is_struct ? type->child_count : type->size;
    if (type->kind == TN_ARROW_LIST) {
        const void *offsets = whole.array->buffers[TN_VALUES_BUFFER];
        first = tn_offset_in(offsets, whole.place, type->size);
        count = tn_offset_in(offsets, whole.place + 1, type->size) - first;
    }
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        value part = is_struct ? value_at(&type->children[i], whole.array->children[i], whole.place)
                               : value_at(type->children, *whole.array->children, first + i);
        size_t own = part.array ? pack(part, to ? to + size + sizeof(uint32_t) : NULL) : 0;
        if (to) tn_store32(to + size, part.array ? (uint32_t)own : NULL_PART);
        size += sizeof(uint32_t) + own;
    }
    return size;
}

tn_status tn_arrow_pack(tn_context *ctx, tn_arena *arena, const tn_arrow_type *type,
                        const struct ArrowArray *array, size_t index, tn_text *packed) {
    value whole = value_at(type, array, index);
    if (!whole.array || !is_nested(whole.type)) {
        *packed = whole.array ? plain_bytes(whole) : (tn_text){0};
        return TN_OK;
    }
    size_t size = pack(whole, NULL);
    if (size > ctx->limits.record_size)
        return tn_fail(ctx, "a %s in column \"%s\" takes more than %s; raise --memory",
                       tn_arrow_kind_name(type), type->name,
                       tn_size_text(ctx->limits.record_size).text);
    char *to = tn_arena_bytes(ctx, arena, size);
    if (!to) return TN_FAILED;
    *packed = (tn_text){to, pack(whole, to)};
    return TN_OK;
}

#define SCRATCH(type, count) TN_NEW(maker->ctx, &maker->scratch, type, count)

static tn_status unpack_validity(tn_arrow_maker *maker, const tn_text *values, size_t count,
                                 struct ArrowArray *array) {
    size_t first = 0;
    while (first < count && values[first].data) first++;
    if (first == count) return TN_OK;
    void *bits = tn_arrow_add_buffer(maker, array, TN_VALIDITY_BUFFER, tn_bitmap_size(count));
    if (!bits) return TN_FAILED;
    TN_FILL_BITS(bits, count, row, values[row].data != NULL)
    tn_arrow_count_nulls(array);
    return TN_OK;
}

static tn_status unpack_booleans(tn_arrow_maker *maker, const tn_text *values, size_t count,
                                 struct ArrowArray *array) {
    void *bits = tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, tn_bitmap_size(count));
    if (!bits) return TN_FAILED;
    TN_FILL_BITS(bits, count, row, values[row].data && *values[row].data)
    return TN_OK;
}

static tn_status unpack_fixed(tn_arrow_maker *maker, size_t size, const tn_text *values,
                              size_t count, struct ArrowArray *array) {
    char *to = tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, count * size);
    if (!to) return TN_FAILED;
    for (size_t row = 0; row < count; row++, to += size) {
        assert(!values[row].data || values[row].size == size);
        if (values[row].data)
            memcpy(to, values[row].data, size);
        else
            memset(to, 0, size);
    }
    return TN_OK;
}

static tn_status unpack_bytes(tn_arrow_maker *maker, size_t offset_size, const tn_text *values,
                              size_t count, struct ArrowArray *array) {
    size_t size = 0;
    for (size_t row = 0; row < count; row++) size += values[row].size;
    TN_TRY(tn_arrow_check_size(maker, size, tn_reach_of_offsets(offset_size)));
    void *offsets = tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, (count + 1) * offset_size);
    char *data = tn_arrow_add_buffer(maker, array, TN_DATA_BUFFER, size);
    if (!offsets || !data) return TN_FAILED;
    tn_text run = tn_no_text(); /* values that lie end to end are copied together */
    size_t end = 0;
    tn_put_integer(offsets, 0, offset_size, 0);
    for (size_t row = 0; row < count; row++) {
        if (values[row].data != run.data + run.size && values[row].size) {
            if (run.size) memcpy(data + end - run.size, run.data, run.size);
            run = (tn_text){values[row].data, 0};
        }
        run.size += values[row].size;
        end += values[row].size;
        tn_put_integer(offsets, row + 1, offset_size, (int64_t)end);
    }
    if (run.size) memcpy(data + end - run.size, run.data, run.size);
    return TN_OK;
}

static tn_status unpack_views(tn_arrow_maker *maker, const tn_text *values, size_t count,
                              struct ArrowArray *array) {
    size_t size = 0;
    for (size_t row = 0; row < count; row++)
        size += values[row].size > TN_INLINE_VIEW_SIZE ? values[row].size : 0;
    TN_TRY(tn_arrow_check_size(maker, size, INT32_MAX));
    tn_arrow_view *views =
        tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, count * sizeof *views);
    char *data = tn_arrow_add_buffer(maker, array, TN_DATA_BUFFER, size), *to = data;
    int64_t *data_size = tn_arrow_add_buffer(maker, array, TN_DATA_BUFFER + 1, sizeof *data_size);
    if (!views || !data || !data_size) return TN_FAILED;
    *data_size = (int64_t)size;
    for (size_t row = 0; row < count; row++) {
        tn_text text = values[row];
        views[row] = (tn_arrow_view){.size = (uint32_t)text.size};
        if (text.size > TN_INLINE_VIEW_SIZE) {
            memcpy(views[row].start, text.data, sizeof views->start);
            views[row].offset = (uint32_t)(to - data);
            to = mempcpy(to, text.data, text.size);
        } else if (text.size) {
            memcpy((char *)&views[row] + offsetof(tn_arrow_view, start), text.data, text.size);
        }
    }
    return TN_OK;
}

/* Takes the first part off a list or struct. All parts of a NULL are NULL. */
static tn_text take_part(tn_text *rest) {
    if (!rest->data) return *rest;
    uint32_t size = tn_load32(rest->data);
    tn_text part = size == NULL_PART ? (tn_text){0} : (tn_text){rest->data + sizeof size, size};
    *rest = tn_text_after(*rest, sizeof size + part.size);
    return part;
}

static tn_status unpack_structs(tn_arrow_maker *maker, const tn_arrow_type *type,
                                const tn_text *values, size_t count, struct ArrowArray *array) {
    tn_text *rests = SCRATCH(tn_text, count), *fields = SCRATCH(tn_text, count);
    if (!rests || !fields) return TN_FAILED;
    for (size_t row = 0; row < count; row++) rests[row] = values[row];
    for (size_t i = 0; i < type->child_count; i++) {
        for (size_t row = 0; row < count; row++) fields[row] = take_part(&rests[row]);
        TN_TRY(tn_arrow_unpack(maker, &type->children[i], fields, count, array->children[i]));
    }
    return TN_OK;
}

static size_t length_of(const tn_arrow_type *type, tn_text list) {
    if (type->kind == TN_ARROW_FIXED_LIST) return type->size;
    size_t length = 0;
    for (; list.size; length++) take_part(&list);
    return length;
}

static tn_status unpack_lists(tn_arrow_maker *maker, const tn_arrow_type *type,
                              const tn_text *values, size_t count, struct ArrowArray *array) {
    size_t total = 0;
    for (size_t row = 0; row < count; row++) total += length_of(type, values[row]);
    TN_TRY(tn_arrow_check_size(maker, 2 * total * sizeof(tn_text), SIZE_MAX));
    bool has_offsets = type->kind == TN_ARROW_LIST;
    tn_text *items = SCRATCH(tn_text, total), *to = items;
    void *offsets =
        has_offsets ? tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, (count + 1) * type->size)
                    : NULL;
    if (!items || (has_offsets && !offsets)) return TN_FAILED;
    for (size_t row = 0; row <= count; row++) {
        if (has_offsets) tn_put_integer(offsets, row, type->size, to - items);
        if (row == count) break;
        tn_text rest = values[row];
        for (size_t left = length_of(type, rest); left; left--) *to++ = take_part(&rest);
    }
    return tn_arrow_unpack(maker, type->children, items, total, *array->children);
}

typedef struct {
    tn_text *entries;
    size_t count;
    uint32_t *slots; /* one more than an entry's index */
    size_t mask;
    uint64_t seed;
} dictionary;

static size_t index_in(dictionary *self, tn_text entry) {
    size_t at = XXH3_64bits_withSeed(entry.data, entry.size, self->seed) & self->mask;
    while (self->slots[at] && !tn_same_text(self->entries[self->slots[at] - 1], entry))
        at = (at + 1) & self->mask;
    if (!self->slots[at]) {
        self->entries[self->count++] = entry;
        self->slots[at] = (uint32_t)self->count;
    }
    return self->slots[at] - 1;
}

/* An ordered dictionary starts with the entries that it came with, so its order stays. */
static tn_status unpack_dictionary(tn_arrow_maker *maker, const tn_arrow_type *type,
                                   const tn_text *values, size_t count, struct ArrowArray *array) {
    size_t most = type->entry_count + count, size = 4 * tn_power_of_two_below(most);
    dictionary made = {SCRATCH(tn_text, most), 0, SCRATCH(uint32_t, size), size - 1,
                       maker->ctx->seed};
    void *indices = tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, count * type->size);
    if (!made.entries || !made.slots || !indices) return TN_FAILED;
    for (size_t i = 0; i < type->entry_count; i++) index_in(&made, type->entries[i]);
    for (size_t row = 0; row < count; row++)
        tn_put_integer(indices, row, type->size,
                       values[row].data ? (int64_t)index_in(&made, values[row]) : 0);
    size_t bits = tn_min(8 * type->size - (type->kind == TN_ARROW_SIGNED), 32);
    if (made.count > (size_t)1 << bits)
        return maker->has_one_row
                   ? tn_fail(maker->ctx,
                             "column \"%s\" has more values than its indices can number",
                             maker->column)
                   : TN_STOP;
    return tn_arrow_unpack(maker, type->dictionary, made.entries, made.count, array->dictionary);
}

tn_status tn_arrow_unpack(tn_arrow_maker *maker, const tn_arrow_type *type, const tn_text *values,
                          size_t count, struct ArrowArray *array) {
    TN_TRY(tn_arrow_begin(maker->ctx, type, count, type->kind == TN_ARROW_VIEW, array));
    if (type->kind == TN_ARROW_NULL) return TN_OK;
    TN_TRY(unpack_validity(maker, values, count, array));
    if (type->dictionary) return unpack_dictionary(maker, type, values, count, array);
    switch (type->kind) {
    case TN_ARROW_BOOLEAN: return unpack_booleans(maker, values, count, array);
    case TN_ARROW_BYTES: return unpack_bytes(maker, type->size, values, count, array);
    case TN_ARROW_VIEW: return unpack_views(maker, values, count, array);
    case TN_ARROW_STRUCT: return unpack_structs(maker, type, values, count, array);
    case TN_ARROW_LIST:
    case TN_ARROW_FIXED_LIST: return unpack_lists(maker, type, values, count, array);
    default: return unpack_fixed(maker, type->size, values, count, array);
    }
}
