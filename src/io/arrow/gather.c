#include "io/arrow/gather.h"

#include "io/arrow/packed.h"

/* An array lists all the data buffers that its views might point to, unless they are more. */
#define MOST_SHARED_BUFFERS 4096
#define SHORT_COPY 32

/* A column's part of one chunk. */
typedef struct {
    const char *values; /* of the chunk's first row */
    const struct ArrowArray *array;
    size_t place;        /* of the first row */
    size_t first_buffer; /* of a view's data, among those of all the chunks */
} piece;

static_assert(sizeof(piece) <= TN_GATHERER_CHUNK_BYTES, "the promised size");

struct tn_gatherer {
    tn_arrow_held *held;
    const tn_arrow_type *type;
    /* By the top of a row number. The first stands in for missing rows, and is like the second. */
    piece *pieces;
    bool has_nulls, has_one_dictionary;
    size_t buffer_count;
};

static bool is_same_array(const struct ArrowArray *a, const struct ArrowArray *b) {
    bool same = a->length == b->length && a->offset == b->offset && a->n_buffers == b->n_buffers;
    /* A view's last buffer lists sizes, and is made anew for each export. */
    int64_t compared = a->n_buffers - (a->n_buffers > TN_FIXED_VIEW_BUFFERS);
    for (int64_t i = 0; same && i < compared; i++) same = a->buffers[i] == b->buffers[i];
    return same && !a->n_children;
}

static size_t data_buffers_of(const struct ArrowArray *views) {
    return (size_t)views->n_buffers - TN_FIXED_VIEW_BUFFERS;
}

const tn_gatherer *tn_gatherer_new(tn_context *ctx, tn_arena *arena, tn_arrow_held *held,
                                   size_t column, const tn_arrow_type *type) {
    tn_gatherer *self = TN_NEW(ctx, arena, tn_gatherer, 1);
    piece *pieces = TN_NEW(ctx, arena, piece, held->count + 2);
    if (!self || !pieces) return NULL;
    *self = (tn_gatherer){held, type, pieces, .has_one_dictionary = true};
    for (size_t i = 0; i < held->count; i++) {
        const struct ArrowArray *array = held->chunks[i].children[column];
        piece *own = &pieces[i + 1];
        *own = (piece){NULL, array, (size_t)(array->offset + held->chunks[i].offset),
                       self->buffer_count};
        if (tn_arrow_buffer_count(type) <= TN_VALUES_BUFFER) continue;
        own->values = array->buffers[TN_VALUES_BUFFER];
        if (type->size) own->values += own->place * type->size;
        self->has_nulls |= tn_arrow_validity(array) != NULL;
        if (type->kind == TN_ARROW_VIEW) self->buffer_count += data_buffers_of(array);
        if (type->dictionary && i)
            self->has_one_dictionary &=
                is_same_array(array->dictionary, pieces[1].array->dictionary);
    }
    pieces[0] = pieces[1];
    return self;
}

tn_status tn_arrow_rows_of(tn_context *ctx, const int64_t *numbers, size_t count, tn_buffer *room,
                           tn_arrow_rows *rows) {
    uint64_t any = 0, all = UINT64_MAX, gaps = 0, missing = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = (uint64_t)numbers[i];
        any |= number;
        all &= number ? number : UINT64_MAX;
        missing |= number - 1;
        gaps |= (number - i) ^ (uint64_t)*numbers;
    }
    *rows = (tn_arrow_rows){numbers, count, (any ^ all) >> TN_ROW_BITS ? 0 : any >> TN_ROW_BITS,
                            !gaps && *numbers, NULL};
    if (!(missing >> 63)) return TN_OK;
    TN_TRY(tn_buffer_reserve(ctx, room, tn_bitmap_size(count)));
    TN_FILL_BITS(room->data, count, i, numbers[i] != 0)
    rows->present = (const uint8_t *)room->data;
    return TN_OK;
}

typedef struct {
    tn_arrow_maker *maker;
    const tn_gatherer *from;
    const tn_arrow_rows *rows;
    struct ArrowArray *array;
} gathering;

static const piece *piece_of(const tn_gatherer *from, int64_t number) {
    return &from->pieces[(uint64_t)number >> TN_ROW_BITS];
}

static size_t row_of(int64_t number) { return (uint64_t)number & TN_ROW_MASK; }

static bool is_valid(const tn_gatherer *from, int64_t number) {
    const piece *part = piece_of(from, number);
    const uint8_t *validity = tn_arrow_validity(part->array);
    return (number != 0) & (!validity || tn_bit(validity, part->place + row_of(number)));
}

static tn_status gather_validity(const gathering *self) {
    const tn_arrow_rows rows = *self->rows;
    const tn_gatherer *from = self->from;
    bool has_nulls =
        rows.chunk ? tn_arrow_validity(from->pieces[rows.chunk].array) != NULL : from->has_nulls;
    if (!has_nulls && !rows.present) return TN_OK;
    size_t size = tn_bitmap_size(rows.count);
    void *bits = tn_arrow_add_buffer(self->maker, self->array, TN_VALIDITY_BUFFER, size);
    if (!bits) return TN_FAILED;
    if (has_nulls)
        TN_FILL_BITS(bits, rows.count, i, is_valid(from, rows.numbers[i]))
    else
        memcpy(bits, rows.present, size);
    tn_arrow_count_nulls(self->array);
    return TN_OK;
}

static tn_status gather_booleans(const gathering *self) {
    const tn_arrow_rows rows = *self->rows;
    void *bits =
        tn_arrow_add_buffer(self->maker, self->array, TN_VALUES_BUFFER, tn_bitmap_size(rows.count));
    if (!bits) return TN_FAILED;
    TN_FILL_BITS(bits, rows.count, i,
                 tn_bit(piece_of(self->from, rows.numbers[i])->values,
                        piece_of(self->from, rows.numbers[i])->place + row_of(rows.numbers[i])))
    return TN_OK;
}

/* A missing row gets some other row's value. */
static TN_ALWAYS_INLINE void copy_values(const gathering *self, char *restrict to, size_t size) {
    const int64_t *numbers = self->rows->numbers;
    const size_t count = self->rows->count;
    const piece *pieces = self->from->pieces;
    if (self->rows->chunk) {
        const char *values = pieces[self->rows->chunk].values;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * size, values + row_of(numbers[i]) * size, size);
        return;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, piece_of(self->from, numbers[i])->values + row_of(numbers[i]) * size,
               size);
}

static tn_status gather_fixed(const gathering *self) {
    const size_t size = self->from->type->size;
    TN_TRY(tn_arrow_check_size(self->maker, self->rows->count * size, SIZE_MAX));
    char *to =
        tn_arrow_add_buffer(self->maker, self->array, TN_VALUES_BUFFER, self->rows->count * size);
    if (!to) return TN_FAILED;
    switch (size) {
    case 0: break;
    case 1: copy_values(self, to, 1); break;
    case 2: copy_values(self, to, 2); break;
    case 4: copy_values(self, to, 4); break;
    case 8: copy_values(self, to, 8); break;
    case 16: copy_values(self, to, 16); break;
    default: copy_values(self, to, size); break;
    }
    return TN_OK;
}

/* Lists the data buffers of the chunks that the views may come from. */
static tn_status share_view_data(const gathering *self, size_t buffer_count) {
    const tn_gatherer *from = self->from;
    const size_t only = self->rows->chunk;
    struct ArrowArray *array = self->array;
    int64_t *sizes = tn_arrow_add_buffer(self->maker, array, TN_DATA_BUFFER + buffer_count,
                                         buffer_count * sizeof *sizes);
    if (!sizes) return TN_FAILED;
    tn_arrow_hold_input(array, &from->held->shared);
    const void **list = array->buffers + TN_DATA_BUFFER;
    for (size_t i = only ? only : 1; buffer_count && i <= (only ? only : from->held->count); i++) {
        const struct ArrowArray *views = from->pieces[i].array;
        size_t own = data_buffers_of(views);
        if (!own) continue;
        list = mempcpy(list, views->buffers + TN_DATA_BUFFER, own * sizeof *list);
        sizes = mempcpy(sizes, views->buffers[TN_DATA_BUFFER + own], own * sizeof *sizes);
    }
    tn_arrow_view *views = (tn_arrow_view *)array->buffers[TN_VALUES_BUFFER];
    for (size_t i = 0; buffer_count && !only && i < self->rows->count; i++)
        if (views[i].size > TN_INLINE_VIEW_SIZE)
            views[i].buffer += (uint32_t)piece_of(from, self->rows->numbers[i])->first_buffer;
    return TN_OK;
}

static tn_text data_of(const piece *part, size_t offset_size) {
    const struct ArrowArray *array = part->array;
    return (tn_text){array->buffers[TN_DATA_BUFFER],
                     tn_offset_in(array->buffers[TN_VALUES_BUFFER],
                                  (size_t)(array->offset + array->length), offset_size)};
}

/* The sizes are added up first, and so the second pass finds the offsets in the cache. */
static TN_ALWAYS_INLINE tn_status gather_bytes_of(const gathering *self, size_t offset_size,
                                                  bool has_one_chunk) {
    const int64_t *numbers = self->rows->numbers;
    const size_t count = self->rows->count;
    const piece only = self->from->pieces[self->rows->chunk];
    void *restrict offsets =
        tn_arrow_add_buffer(self->maker, self->array, TN_VALUES_BUFFER, (count + 1) * offset_size);
    if (!offsets) return TN_FAILED;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const char *own = has_one_chunk ? only.values : piece_of(self->from, numbers[i])->values;
        size_t row = row_of(numbers[i]);
        size_t size = tn_offset_in(own, row + 1, offset_size) - tn_offset_in(own, row, offset_size);
        tn_put_integer(offsets, i, offset_size, (int64_t)total);
        total += numbers[i] ? size : 0;
    }
    tn_put_integer(offsets, count, offset_size, (int64_t)total);
    TN_TRY(tn_arrow_check_size(self->maker, total, offset_size == 8 ? INT64_MAX : INT32_MAX));
    char *restrict data = tn_arrow_add_buffer(self->maker, self->array, TN_DATA_BUFFER, total);
    if (!data) return TN_FAILED;
    tn_text from = data_of(&only, offset_size);
    for (size_t i = 0; i < count; i++) {
        const piece *part = has_one_chunk ? &only : piece_of(self->from, numbers[i]);
        if (!has_one_chunk) from = data_of(part, offset_size);
        size_t start = tn_offset_in(part->values, row_of(numbers[i]), offset_size);
        size_t at = tn_offset_in(offsets, i, offset_size);
        size_t size = tn_offset_in(offsets, i + 1, offset_size) - at;
        if (TN_LIKELY(size <= SHORT_COPY && start + SHORT_COPY <= from.size))
            memcpy(data + at, from.data + start, SHORT_COPY);
        else if (size)
            memcpy(data + at, from.data + start, size);
    }
    return TN_OK;
}

static tn_status gather_bytes(const gathering *self) {
    bool is_large = self->from->type->size == 8;
    if (self->rows->chunk)
        return is_large ? gather_bytes_of(self, 8, true) : gather_bytes_of(self, 4, true);
    return is_large ? gather_bytes_of(self, 8, false) : gather_bytes_of(self, 4, false);
}

static tn_status gather_packed(const gathering *self) {
    tn_arrow_maker *maker = self->maker;
    const tn_arrow_rows *rows = self->rows;
    tn_text *values = TN_NEW(maker->ctx, &maker->scratch, tn_text, rows->count);
    if (!values) return TN_FAILED;
    for (size_t i = 0, size = 0; i < rows->count; i++) {
        if (!rows->numbers[i]) continue;
        const piece *part = piece_of(self->from, rows->numbers[i]);
        TN_TRY(tn_arrow_pack(maker->ctx, &maker->scratch, self->from->type, part->array,
                             part->place - (size_t)part->array->offset + row_of(rows->numbers[i]),
                             &values[i]));
        TN_TRY(tn_arrow_check_size(maker, size += values[i].size, SIZE_MAX));
    }
    return tn_arrow_unpack(maker, self->from->type, values, rows->count, self->array);
}

static tn_status share_run(const gathering *self) {
    const piece *part = &self->from->pieces[self->rows->chunk];
    struct ArrowArray *array = self->array;
    TN_TRY(tn_arrow_share(self->maker->ctx, self->from->type, part->array,
                          &self->from->held->shared, array));
    array->offset = (int64_t)(part->place + row_of(*self->rows->numbers));
    array->length = (int64_t)self->rows->count;
    if (array->null_count) tn_arrow_count_nulls(array);
    return TN_OK;
}

tn_status tn_arrow_gather(tn_arrow_maker *maker, const tn_gatherer *from, const tn_arrow_rows *rows,
                          struct ArrowArray *array) {
    const gathering self = {maker, from, rows, array};
    const tn_arrow_type *type = from->type;
    if (!from->held->count || type->kind == TN_ARROW_NULL) return gather_packed(&self);
    if (rows->is_run) return share_run(&self);
    const struct ArrowArray *model = from->pieces[rows->chunk].array;
    size_t buffers = type->kind != TN_ARROW_VIEW ? 0
                     : rows->chunk               ? data_buffers_of(model)
                                                 : from->buffer_count;
    if (type->kind >= TN_ARROW_LIST || buffers > MOST_SHARED_BUFFERS ||
        !(rows->chunk || from->has_one_dictionary))
        return gather_packed(&self);

    TN_TRY(tn_arrow_begin(maker->ctx, type, rows->count, buffers, array));
    TN_TRY(gather_validity(&self));
    if (type->kind == TN_ARROW_BOOLEAN) return gather_booleans(&self);
    if (type->kind == TN_ARROW_BYTES) return gather_bytes(&self);
    TN_TRY(gather_fixed(&self));
    if (type->kind == TN_ARROW_VIEW) return share_view_data(&self, buffers);
    return type->dictionary ? tn_arrow_share(maker->ctx, type->dictionary, model->dictionary,
                                             &from->held->shared, array->dictionary)
                            : TN_OK;
}
