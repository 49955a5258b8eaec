#include "io/arrow/gather.h"

#include "io/arrow/packed.h"

#if defined(__SSE2__) && !defined(TN_SANITIZED)
#define STREAMS
#include <emmintrin.h>
#endif

/* An array lists all the data buffers that its views might point to, unless they are more. */
#define MOST_SHARED_BUFFERS 4096
#define SHORT_COPY 32
#define PADDED_TEXT TN_KIB /* so little is copied, to have slack after it */
#define CACHED_TEXT (512 * TN_KIB)
#define CACHED_VALUES TN_MIB
#define ROWS_AHEAD 24
#define SCATTERED_AHEAD 96
/* A larger result will not be found in the cache anyway. */
#define STREAM_FROM (4 * TN_MIB)
#define BYTES_AHEAD 2048

static_assert(BYTES_AHEAD / sizeof(uint32_t) + 16 <= TN_PLACES_AHEAD,
              "prefetches stay in the list");

/* A column's part of one chunk. */
typedef struct {
    const char *values; /* of the chunk's first row */
    const struct ArrowArray *array;
    size_t place, rows;  /* of the first row, and how many there are */
    tn_text data;        /* that offsets point into, with all that may be read of it */
    size_t first_buffer; /* of a view's data, among those of all the chunks */
} piece;

struct tn_gatherer {
    tn_arrow_held *held;
    const tn_arrow_type *type;
    /* By the top of a row number. The first stands in for missing rows, and is like the second. */
    piece *pieces;
    bool has_nulls, has_one_dictionary;
    size_t buffer_count;
    double rows, text_size;
    const tn_gatherer **fields; /* of a struct; or one for a list's items, which are its rows */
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

static bool find_text(tn_context *ctx, tn_arena *arena, tn_gatherer *self, piece *part) {
    size_t end = tn_offset_in(part->values, part->rows, self->type->size);
    self->text_size += (double)(end - tn_offset_in(part->values, 0, self->type->size));
    part->data = end ? (tn_text){part->array->buffers[TN_DATA_BUFFER], end} : tn_no_text();
    if (end > PADDED_TEXT || self->held->count > 1) return true;
    part->data = (tn_text){tn_arena_string(ctx, arena, part->data), end + TN_SLACK};
    return part->data.data;
}

static bool is_list(const tn_arrow_type *type) {
    return type->kind == TN_ARROW_LIST || type->kind == TN_ARROW_FIXED_LIST;
}

static piece part_of(const piece *above, const tn_arrow_type *type, size_t column) {
    const struct ArrowArray *array = above->array->children[column];
    const bool has_items = type && is_list(type);
    return (piece){.array = array,
                   .place = (size_t)array->offset + (has_items ? 0 : above->place),
                   .rows = has_items ? (size_t)array->length : above->rows};
}

/* Of a column of the chunks, or if there is a `parent` of its field or its items. */
static const tn_gatherer *gatherer_new(tn_context *ctx, tn_arena *arena, tn_arrow_held *held,
                                       const tn_gatherer *parent, size_t column,
                                       const tn_arrow_type *type) {
    tn_gatherer *self = TN_NEW(ctx, arena, tn_gatherer, 1);
    piece *pieces = TN_NEW(ctx, arena, piece, held->count + 2);
    if (!self || !pieces) return NULL;
    *self = (tn_gatherer){held, type, pieces, .has_one_dictionary = true};
    for (size_t i = 0; i < held->count; i++) {
        const struct ArrowArray *chunk = &held->chunks[i];
        const piece whole = {
            .array = chunk, .place = (size_t)chunk->offset, .rows = (size_t)chunk->length};
        piece *own = &pieces[i + 1];
        *own = parent ? part_of(&parent->pieces[i + 1], parent->type, column)
                      : part_of(&whole, NULL, column);
        const struct ArrowArray *array = own->array;
        own->first_buffer = self->buffer_count;
        self->rows += (double)own->rows;
        if (tn_arrow_buffer_count(type)) self->has_nulls |= tn_arrow_validity(array) != NULL;
        if (tn_arrow_buffer_count(type) <= TN_VALUES_BUFFER) continue;
        own->values = array->buffers[TN_VALUES_BUFFER];
        if (type->size && own->rows) own->values += own->place * type->size;
        if (type->kind == TN_ARROW_BYTES && own->rows && !find_text(ctx, arena, self, own))
            return NULL;
        if (type->kind == TN_ARROW_VIEW) self->buffer_count += data_buffers_of(array);
        if (type->dictionary && i)
            self->has_one_dictionary &=
                is_same_array(array->dictionary, pieces[1].array->dictionary);
    }
    pieces[0] = pieces[1];
    if (type->kind != TN_ARROW_STRUCT && !is_list(type)) return self;
    if (!(self->fields = TN_NEW(ctx, arena, const tn_gatherer *, type->child_count + 1)))
        return NULL;
    for (size_t i = 0; i < type->child_count; i++)
        if (!(self->fields[i] = gatherer_new(ctx, arena, held, self, i, &type->children[i])))
            return NULL;
    return self;
}

size_t tn_gatherer_chunk_bytes(const tn_arrow_type *type) {
    size_t bytes = sizeof(piece);
    for (size_t i = 0; i < type->child_count; i++)
        bytes += tn_gatherer_chunk_bytes(&type->children[i]);
    return bytes;
}

const tn_gatherer *tn_gatherer_new(tn_context *ctx, tn_arena *arena, tn_arrow_held *held,
                                   size_t column, const tn_arrow_type *type) {
    return gatherer_new(ctx, arena, held, NULL, column, type);
}

size_t tn_gatherer_entries(const tn_gatherer *gatherer) {
    return gatherer->type->dictionary && gatherer->held->count
               ? (size_t)gatherer->pieces->array->dictionary->length
               : 0;
}

typedef struct {
    tn_arrow_maker *maker;
    const tn_gatherer *from;
    const tn_arrow_rows *rows;
    struct ArrowArray *array;
} gathering;

static const piece *piece_of(const tn_gatherer *from, int64_t number) {
    return &from->pieces[(uint64_t)number >> TN_CHUNK_SHIFT];
}

static size_t row_of(int64_t number) { return (uint32_t)number; }

static bool is_valid(const tn_gatherer *from, int64_t number) {
    const piece *part = piece_of(from, number);
    const uint8_t *validity = tn_arrow_validity(part->array);
    return (number != 0) & (!validity || tn_bit(validity, part->place + row_of(number)));
}

/* Of rows that are all in one chunk. A missing row gets some other row's bit. */
static void copy_bits(uint8_t *to, const void *bits, size_t place, const tn_arrow_rows *rows) {
    for (size_t first = 0; first < rows->count; first += 8) {
        unsigned byte = 0;
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++)
            byte |= (unsigned)tn_bit(bits, place + rows->places[first + i]) << i;
        to[first / 8] = (uint8_t)byte;
    }
}

static tn_status gather_validity(const gathering *self) {
    const tn_arrow_rows rows = *self->rows;
    const tn_gatherer *from = self->from;
    bool has_nulls =
        rows.chunk ? tn_arrow_validity(from->pieces[rows.chunk].array) != NULL : from->has_nulls;
    if (!has_nulls && !rows.present) return TN_OK;
    size_t size = tn_bitmap_size(rows.count);
    uint8_t *bits = tn_arrow_add_buffer(self->maker, self->array, TN_VALIDITY_BUFFER, size);
    if (!bits) return TN_FAILED;
    if (!has_nulls) {
        memcpy(bits, rows.present, size);
    } else if (rows.chunk) {
        const piece *part = &from->pieces[rows.chunk];
        copy_bits(bits, tn_arrow_validity(part->array), part->place, &rows);
        for (size_t i = 0; rows.present && i < size; i++) bits[i] &= rows.present[i];
    } else {
        TN_FILL_BITS(bits, rows.count, i, is_valid(from, rows.numbers[i]))
    }
    tn_arrow_count_nulls(self->array);
    return TN_OK;
}

static tn_status gather_booleans(const gathering *self) {
    const tn_arrow_rows rows = *self->rows;
    void *bits =
        tn_arrow_add_buffer(self->maker, self->array, TN_VALUES_BUFFER, tn_bitmap_size(rows.count));
    if (!bits) return TN_FAILED;
    const piece *only = &self->from->pieces[rows.chunk];
    if (rows.chunk) return copy_bits(bits, only->values, only->place, &rows), TN_OK;
    TN_FILL_BITS(bits, rows.count, i,
                 tn_bit(piece_of(self->from, rows.numbers[i])->values,
                        piece_of(self->from, rows.numbers[i])->place + row_of(rows.numbers[i])))
    return TN_OK;
}

#ifdef STREAMS
/* The 16 bytes that the values at some places make. */
static TN_ALWAYS_INLINE __m128i load_values(const char *from, const uint32_t *at, size_t size) {
    if (size == 16) return _mm_loadu_si128((const void *)(from + *at * size));
    if (size == 8)
        return _mm_set_epi64x((int64_t)tn_load64(from + at[1] * size),
                              (int64_t)tn_load64(from + *at * size));
    return _mm_set_epi32((int)tn_load32(from + at[3] * size), (int)tn_load32(from + at[2] * size),
                         (int)tn_load32(from + at[1] * size), (int)tn_load32(from + *at * size));
}

/* Writes whole lines past the cache, which spares reading them first. The last runs into the slack.
 */
static TN_ALWAYS_INLINE void stream_values(char *to, const char *from, const tn_arrow_rows *rows,
                                           size_t size, bool is_scattered) {
    for (const uint32_t *at = rows->places, *end = at + rows->count; at < end;) {
        if (!is_scattered) __builtin_prefetch(from + at[BYTES_AHEAD / size] * size);
        for (size_t i = 0; is_scattered && i < TN_CACHE_LINE / size; i++)
            __builtin_prefetch(from + at[SCATTERED_AHEAD + i] * size, 0, 2);
#pragma GCC unroll 4
        for (int quarter = 0; quarter < 4; quarter++, at += 16 / size, to += 16)
            _mm_stream_si128((void *)to, load_values(from, at, size));
    }
    _mm_sfence();
}
#endif

/* Whether the rows, which are of one chunk, seem to rise with few gaps. */
static bool are_close(const tn_arrow_rows *rows) {
    size_t first = *rows->places, middle = rows->places[rows->count / 2],
           last = rows->places[rows->count - 1];
    return first <= middle && middle <= last && last - first <= 4 * rows->count;
}

/* A missing row gets some other row's value. */
static TN_ALWAYS_INLINE void copy_values(const gathering *self, char *restrict to, size_t size) {
    const tn_arrow_rows rows = *self->rows;
    if (!rows.chunk) {
        for (size_t i = 0; i < rows.count; i++)
            memcpy(to + i * size,
                   piece_of(self->from, rows.numbers[i])->values + rows.places[i] * size, size);
        return;
    }
    const char *values = self->from->pieces[rows.chunk].values;
#ifdef STREAMS
    if ((size == 4 || size == 8 || size == 16) && self->maker->given > STREAM_FROM) {
        if ((size_t)self->from->pieces[rows.chunk].array->length * size <= CACHED_VALUES ||
            are_close(&rows))
            stream_values(to, values, &rows, size, false);
        else
            stream_values(to, values, &rows, size, true);
        return;
    }
#endif
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++)
        memcpy(to + i * size, values + rows.places[i] * size, size);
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

/* Writes all the offsets, and as much of the text as there is room for. Returns the text's size.
 * Scattered rows have their offsets fetched ahead, and then their text. */
static TN_ALWAYS_INLINE size_t copy_bytes_as(const gathering *self, char *restrict data,
                                             size_t room, size_t offset_size, bool has_one_chunk,
                                             bool is_scattered) {
    const tn_arrow_rows rows = *self->rows;
    const tn_gatherer *from = self->from;
    const piece only = from->pieces[rows.chunk];
    void *restrict offsets = (void *)self->array->buffers[TN_VALUES_BUFFER];
#define PIECE(i) (has_one_chunk ? &only : piece_of(from, rows.numbers[i]))
    size_t total = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (is_scattered && i + 2 * ROWS_AHEAD < rows.count) {
            const size_t near = i + ROWS_AHEAD, far = near + ROWS_AHEAD;
            __builtin_prefetch(PIECE(far)->values + rows.places[far] * offset_size);
            __builtin_prefetch(
                (const void *)((uintptr_t)PIECE(near)->data.data +
                               tn_offset_in(PIECE(near)->values, rows.places[near], offset_size)));
        }
        const piece *part = PIECE(i);
        const size_t start = tn_offset_in(part->values, rows.places[i], offset_size);
        size_t size = tn_offset_in(part->values, (size_t)rows.places[i] + 1, offset_size) - start;
        if (rows.present) size &= -(size_t)(rows.numbers[i] != 0);
        tn_put_integer(offsets, i, offset_size, (int64_t)total);
        if (TN_LIKELY(size <= SHORT_COPY && start + SHORT_COPY <= part->data.size && total <= room))
            memcpy(data + total, part->data.data + start, SHORT_COPY);
        else if (size && total + size <= room)
            memcpy(data + total, part->data.data + start, size);
        total += size;
    }
#undef PIECE
    tn_put_integer(offsets, rows.count, offset_size, (int64_t)total);
    return total;
}

static TN_ALWAYS_INLINE size_t copy_bytes_with(const gathering *self, char *data, size_t room,
                                               size_t offset_size) {
    const tn_arrow_rows *rows = self->rows;
    if (!rows->chunk) return copy_bytes_as(self, data, room, offset_size, false, true);
    bool is_near = self->from->pieces[rows->chunk].data.size <= CACHED_TEXT || are_close(rows);
    return is_near ? copy_bytes_as(self, data, room, offset_size, true, false)
                   : copy_bytes_as(self, data, room, offset_size, true, true);
}

/* The text's size is guessed, which spares a pass. If it proves larger, it is copied again. */
static tn_status gather_bytes(const gathering *self) {
    tn_arrow_maker *maker = self->maker;
    const size_t count = self->rows->count, offset_size = self->from->type->size;
    if (!tn_arrow_add_buffer(maker, self->array, TN_VALUES_BUFFER, (count + 1) * offset_size))
        return TN_FAILED;
    double mean = self->from->text_size / self->from->rows;
    for (size_t room = tn_min((size_t)((mean * 1.125 + 1) * (double)count), maker->most);;) {
        char *data = tn_arrow_add_buffer(maker, self->array, TN_DATA_BUFFER, room);
        if (!data) return TN_FAILED;
        size_t size = offset_size == 8 ? copy_bytes_with(self, data, room, 8)
                                       : copy_bytes_with(self, data, room, 4);
        tn_arrow_shorten_buffer(maker, data, size <= room ? size : 0);
        if (size <= room) return TN_OK;
        TN_TRY(tn_arrow_check_size(maker, room = size, tn_reach_of_offsets(offset_size)));
    }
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

static tn_status gather_struct(const gathering *self) {
    const tn_gatherer *from = self->from;
    TN_TRY(tn_arrow_begin(self->maker->ctx, from->type, self->rows->count, 0, self->array));
    TN_TRY(gather_validity(self));
    for (size_t i = 0; i < from->type->child_count; i++)
        TN_TRY(tn_arrow_gather(self->maker, from->fields[i], self->rows, self->array->children[i]));
    return TN_OK;
}

/* Where a row's items are among its chunk's. A NULL has none, unless lists have a fixed size. */
typedef struct {
    size_t first, count;
} item_range;

static TN_ALWAYS_INLINE item_range items_of(const tn_gatherer *lists, int64_t number) {
    const piece *part = piece_of(lists, number);
    const size_t size = lists->type->size, row = row_of(number);
    if (lists->type->kind == TN_ARROW_FIXED_LIST)
        return (item_range){(part->place + row) * size, size};
    if (!number || (lists->has_nulls && !is_valid(lists, number))) return (item_range){0};
    const size_t first = tn_offset_in(part->values, row, size);
    return (item_range){first, tn_offset_in(part->values, row + 1, size) - first};
}

/* Items that are just values of one size are copied a list at a time. */
static tn_status copy_items(const gathering *self, const item_range *ranges, size_t total) {
    const tn_gatherer *items = *self->from->fields;
    const size_t size = items->type->size, count = self->rows->count;
    const int64_t *numbers = self->rows->numbers;
    struct ArrowArray *array = *self->array->children;
    TN_TRY(tn_arrow_check_size(self->maker, total * size, SIZE_MAX));
    TN_TRY(tn_arrow_begin(self->maker->ctx, items->type, total, 0, array));
    char *to = tn_arrow_add_buffer(self->maker, array, TN_VALUES_BUFFER, total * size);
    if (!to) return TN_FAILED;
    for (size_t i = 0; i < count; i++) {
        const size_t ahead = tn_min(i + ROWS_AHEAD, count - 1), bytes = ranges[i].count * size;
        __builtin_prefetch((const void *)((uintptr_t)piece_of(items, numbers[ahead])->values +
                                          ranges[ahead].first * size));
        const piece *part = piece_of(items, numbers[i]);
        const size_t start = ranges[i].first * size;
        if (bytes <= SHORT_COPY && start + SHORT_COPY <= part->rows * size)
            memcpy(to, part->values + start, SHORT_COPY);
        else if (bytes)
            memcpy(to, part->values + start, bytes);
        to += bytes;
    }
    return TN_OK;
}

/* Other items are gathered as rows, by numbers of their own. */
static tn_status gather_items(const gathering *self, const item_range *ranges, size_t total) {
    tn_arrow_maker *maker = self->maker;
    TN_TRY(tn_arrow_check_size(maker, 2 * total * sizeof(int64_t), SIZE_MAX));
    int64_t *numbers = TN_NEW(maker->ctx, &maker->scratch, int64_t, total), *to = numbers;
    if (!numbers) return TN_FAILED;
    for (size_t i = 0; i < self->rows->count; to += ranges[i++].count) {
        const int64_t row = self->rows->numbers[i], chunk = row - (int64_t)row_of(row);
        for (size_t k = 0; row && k < ranges[i].count; k++)
            to[k] = chunk + (int64_t)(ranges[i].first + k);
    }
    tn_buffer room = {0};
    tn_arrow_rows items;
    tn_status status = tn_arrow_rows_of(maker->ctx, numbers, total, &room, &items);
    if (status == TN_OK)
        status = tn_arrow_gather(maker, *self->from->fields, &items, *self->array->children);
    tn_buffer_free(maker->ctx, &room);
    return status;
}

static tn_status gather_lists(const gathering *self) {
    tn_arrow_maker *maker = self->maker;
    const tn_gatherer *from = self->from, *items = *from->fields;
    const size_t count = self->rows->count, size = from->type->size;
    const bool has_offsets = from->type->kind == TN_ARROW_LIST;
    item_range *ranges = TN_NEW(maker->ctx, &maker->scratch, item_range, count);
    if (!ranges) return TN_FAILED;
    size_t total = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        ranges[i] = items_of(from, self->rows->numbers[i]);
        total += ranges[i].count;
        end = tn_max(end, ranges[i].first + ranges[i].count);
    }
    if (!total || end > UINT32_MAX) return gather_packed(self);
    TN_TRY(tn_arrow_check_size(maker, total, has_offsets ? tn_reach_of_offsets(size) : SIZE_MAX));
    TN_TRY(tn_arrow_begin(maker->ctx, from->type, count, 0, self->array));
    TN_TRY(gather_validity(self));
    if (has_offsets) {
        void *offsets =
            tn_arrow_add_buffer(maker, self->array, TN_VALUES_BUFFER, (count + 1) * size);
        if (!offsets) return TN_FAILED;
        for (size_t i = 0, offset = 0; i < count; offset += ranges[i++].count)
            tn_put_integer(offsets, i, size, (int64_t)offset);
        tn_put_integer(offsets, count, size, (int64_t)total);
    }
    const bool are_plain = items->type->kind >= TN_ARROW_SIGNED &&
                           items->type->kind <= TN_ARROW_DURATION && !items->type->dictionary &&
                           !items->has_nulls;
    return are_plain ? copy_items(self, ranges, total) : gather_items(self, ranges, total);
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
    if (type->kind == TN_ARROW_STRUCT) return gather_struct(&self);
    if (is_list(type)) return gather_lists(&self);
    const struct ArrowArray *model = from->pieces[rows->chunk].array;
    size_t buffers = type->kind != TN_ARROW_VIEW ? 0
                     : rows->chunk               ? data_buffers_of(model)
                                                 : from->buffer_count;
    if (type->kind == TN_ARROW_UNREADABLE || buffers > MOST_SHARED_BUFFERS ||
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
