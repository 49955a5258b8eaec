#include "exec/table/chunk.h"

#define ALIGNMENT sizeof(int64_t)

/* Offsets in the chunk; 0 for a part that is absent. */
typedef struct {
    uint32_t values, validity, text;
    bool is_narrow;
    int16_t scale; /* of narrow decimals */
} column_parts;

static size_t stored_size(tn_type type) {
    return tn_is_text(type) ? sizeof(uint32_t) : tn_value_size(type);
}

tn_status tn_chunk_builder_init(tn_context *ctx, tn_arena *arena, tn_chunk_builder *builder,
                                tn_schema schema) {
    *builder = (tn_chunk_builder){ctx, schema, TN_NEW(ctx, arena, tn_column_builder, schema.count),
                                  .row_size = 1};
    for (size_t i = 0; i < schema.count; i++)
        builder->row_size += stored_size(schema.fields[i].type) + 1;
    return builder->columns ? TN_OK : TN_FAILED;
}

void tn_chunk_builder_free(tn_chunk_builder *builder) {
    for (size_t i = 0; builder->columns && i < builder->schema.count; i++) {
        tn_buffer_free(builder->ctx, &builder->columns[i].values);
        tn_buffer_free(builder->ctx, &builder->columns[i].text);
        tn_buffer_free(builder->ctx, &builder->columns[i].present);
    }
}

/* Adding rows. */

/* Counts in the rows from `first` that bring the size to `limit`, and returns how many they are. */
static size_t admit(tn_chunk_builder *builder, const tn_batch *batch, size_t first, size_t limit) {
    size_t text_sizes[TN_BATCH_ROWS] = {0};
    const size_t end = batch->count;
    for (size_t i = 0; i < builder->schema.count; i++) {
        if (!tn_is_text(builder->schema.fields[i].type)) continue;
        const tn_text *texts = batch->columns[i].values;
        for (size_t row = first; row < end; row++) text_sizes[row] += texts[row].size;
    }
    size_t row = first, size = builder->size;
    for (; row < end && size < limit; row++) size += builder->row_size + text_sizes[row];
    builder->size = size;
    return row - first;
}

static tn_status add_presence(const tn_chunk_builder *builder, tn_column_builder *to,
                              const tn_column from, size_t first, size_t count) {
    TN_TRY(tn_buffer_grow(builder->ctx, &to->present, builder->rows + count, builder->rows));
    char *present = to->present.data + builder->rows;
    if (!from.validity) {
        memset(present, true, count);
        return TN_OK;
    }
    size_t nulls = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_null = tn_is_null(&from, first + i);
        present[i] = (char)!is_null;
        nulls += is_null;
    }
    to->nulls += nulls;
    return TN_OK;
}

static tn_status add_texts(tn_context *ctx, tn_column_builder *to, uint32_t *ends,
                           const tn_text *texts, size_t count) {
    size_t size = to->text_size;
    for (size_t i = 0; i < count; i++) ends[i] = (uint32_t)(size += texts[i].size);
    if (size == to->text_size) return TN_OK;
    TN_TRY(tn_buffer_grow(ctx, &to->text, size, to->text_size));
    char *cursor = to->text.data + to->text_size;
    for (size_t i = 0; i < count; i++) cursor = tn_copy(cursor, texts[i]);
    to->text_size = size;
    return TN_OK;
}

static tn_status add_values(const tn_chunk_builder *builder, tn_column_builder *to, tn_type type,
                            const void *values, size_t count) {
    const size_t size = stored_size(type), held = builder->rows * size;
    TN_TRY(tn_buffer_grow(builder->ctx, &to->values, held + count * size, held));
    if (tn_is_text(type))
        return add_texts(builder->ctx, to, (uint32_t *)(to->values.data + held), values, count);
    memcpy(to->values.data + held, values, count * size);
    return TN_OK;
}

tn_status tn_chunk_builder_add(tn_chunk_builder *builder, const tn_batch *batch, size_t *next,
                               size_t limit) {
    const size_t first = *next, count = admit(builder, batch, first, limit);
    if (builder->size > UINT32_MAX / 2) return tn_fail(builder->ctx, "row is too big");
    for (size_t i = 0; i < builder->schema.count; i++) {
        tn_type type = builder->schema.fields[i].type;
        const char *values = (const char *)batch->columns[i].values + first * tn_value_size(type);
        TN_TRY(add_presence(builder, &builder->columns[i], batch->columns[i], first, count));
        TN_TRY(add_values(builder, &builder->columns[i], type, values, count));
    }
    builder->rows += count;
    *next += count;
    return TN_OK;
}

/* Sealing. */

static TN_VECTORISED bool are_narrow_integers(const int64_t *values, size_t count) {
    uint64_t beyond = 0;
    for (size_t row = 0; row < count; row++) beyond |= (uint64_t)values[row] - (uint64_t)INT32_MIN;
    return beyond <= UINT32_MAX;
}

static bool are_narrow_decimals(const tn_column_builder *column, size_t count, int16_t *scale) {
    const tn_decimal *values = (const tn_decimal *)column->values.data;
    *scale = -1;
    for (size_t row = 0; row < count; row++) {
        if (!column->present.data[row]) continue;
        const tn_decimal *value = &values[row];
        if (*scale < 0) *scale = (int16_t)value->scale;
        if (value->number_class != TN_FINITE || value->scale != *scale ||
            value->digits != (int32_t)value->digits)
            return false;
    }
    return true;
}

/* A number's lowest bytes come first. */
static void narrow(int32_t *to, const char *values, size_t size, size_t count) {
    for (size_t row = 0; row < count; row++) to[row] = (int32_t)tn_load32(values + row * size);
}

static uint32_t allot(size_t *end, size_t size) {
    size_t start = tn_round_up(*end, ALIGNMENT);
    *end = start + size;
    return (uint32_t)start;
}

/* Places a column's parts at `*end`, and moves that on. */
static column_parts lay_out(const tn_chunk_builder *builder, size_t index, size_t *end) {
    const tn_column_builder *column = &builder->columns[index];
    tn_type type = builder->schema.fields[index].type;
    column_parts parts = {0};
    if (column->nulls == builder->rows) return parts;
    if (type == TN_INT64)
        parts.is_narrow = are_narrow_integers((const int64_t *)column->values.data, builder->rows);
    if (type == TN_DECIMAL)
        parts.is_narrow = are_narrow_decimals(column, builder->rows, &parts.scale);
    parts.values =
        allot(end, builder->rows * (parts.is_narrow ? sizeof(int32_t) : stored_size(type)));
    if (column->nulls) parts.validity = allot(end, (builder->rows + 7) / 8);
    if (tn_is_text(type)) parts.text = allot(end, column->text_size);
    return parts;
}

size_t tn_chunk_size(const tn_chunk_builder *builder) {
    size_t end = builder->schema.count * sizeof(column_parts);
    for (size_t i = 0; i < builder->schema.count; i++) lay_out(builder, i, &end);
    return end;
}

void tn_chunk_seal(tn_chunk_builder *builder, char *chunk) {
    size_t end = builder->schema.count * sizeof(column_parts);
    for (size_t i = 0; i < builder->schema.count; i++) {
        tn_column_builder *column = &builder->columns[i];
        column_parts parts = ((column_parts *)chunk)[i] = lay_out(builder, i, &end);
        const size_t size = stored_size(builder->schema.fields[i].type);
        if (parts.is_narrow)
            narrow((int32_t *)(chunk + parts.values), column->values.data, size, builder->rows);
        else if (parts.values)
            memcpy(chunk + parts.values, column->values.data, builder->rows * size);
        if (parts.validity) {
            memset(column->present.data + builder->rows, false, 8);
            tn_pack_bits((uint8_t *)chunk + parts.validity, (const bool *)column->present.data,
                         builder->rows);
        }
        if (column->text_size) memcpy(chunk + parts.text, column->text.data, column->text_size);
        column->text_size = column->nulls = 0;
    }
    builder->rows = builder->size = 0;
}

/* Reading. */

static tn_column only_nulls(tn_type type) {
    static const tn_decimal zeros[TN_BATCH_ROWS];
    __extension__ static const tn_text empty[TN_BATCH_ROWS] = {
        [0 ... TN_BATCH_ROWS - 1] = {(const char *)zeros, 0}};
    return (tn_column){tn_is_text(type) ? (const void *)empty : zeros, (const uint8_t *)zeros,
                       NULL};
}

static void read_texts(const char *chunk, column_parts parts, size_t first, size_t count,
                       tn_text *restrict texts) {
    const uint32_t *ends = (const uint32_t *)(chunk + parts.values) + first;
    uint32_t start = first ? ends[-1] : 0;
    for (size_t i = 0; i < count; start = ends[i++])
        texts[i] = (tn_text){chunk + parts.text + start, ends[i] - start};
}

static TN_VECTORISED void widen_integers(int64_t *restrict to, const int32_t *restrict from,
                                         size_t count) {
    TN_EACH_IN_BATCH(row, count, to[row] = from[row]);
}

static void widen(const char *chunk, column_parts parts, tn_type type, size_t first, size_t count,
                  void *to) {
    const int32_t *from = (const int32_t *)(chunk + parts.values) + first;
    for (size_t row = count; count > 1 && row < 2 * count; row += TN_CACHE_LINE / sizeof *from)
        __builtin_prefetch(
            (const void *)((uintptr_t)from + row * sizeof *from)); /* the next batch */
    if (type == TN_INT64) widen_integers(to, from, count);
    for (size_t row = 0; type == TN_DECIMAL && row < count; row++)
        ((tn_decimal *)to)[row] = (tn_decimal){from[row], parts.scale, TN_FINITE};
}

void tn_chunk_read(const char *chunk, size_t column, size_t first, size_t count,
                   tn_vectors *vectors, size_t to) {
    const column_parts parts = ((const column_parts *)chunk)[column];
    const tn_type type = vectors->schema.fields[to].type;
    tn_column *result = &vectors->columns[to];
    if (!parts.values) {
        *result = only_nulls(type);
        return;
    }
    void *own_values = tn_vectors_fill(vectors, to);
    if (tn_is_text(type))
        read_texts(chunk, parts, first, count, own_values);
    else if (parts.is_narrow)
        widen(chunk, parts, type, first, count, own_values);
    else
        result->values = chunk + parts.values + first * tn_value_size(type);
    if (!parts.validity) return;
    const tn_column whole = {.validity = (const uint8_t *)chunk + parts.validity};
    if (first % 8 == 0) {
        result->validity = whole.validity + first / 8;
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (tn_is_null(&whole, first + i)) tn_vectors_set_null(vectors, to, i);
}

void tn_chunks_gather(const char *const *chunks, const uint32_t *rows, size_t column, size_t count,
                      tn_vectors *vectors, size_t to) {
    const tn_type type = vectors->schema.fields[to].type;
    const size_t size = tn_value_size(type);
    char *value = tn_vectors_fill(vectors, to);
    for (size_t i = 0; i < count; i++, value += size) {
        const char *chunk = chunks[i];
        const column_parts parts = ((const column_parts *)chunk)[column];
        const tn_column whole = {.validity = (const uint8_t *)chunk + parts.validity};
        if (!parts.values || (parts.validity && tn_is_null(&whole, rows[i]))) {
            memcpy(value, only_nulls(type).values, size);
            tn_vectors_set_null(vectors, to, i);
        } else if (tn_is_text(type)) {
            read_texts(chunk, parts, rows[i], 1, (tn_text *)value);
        } else if (parts.is_narrow) {
            widen(chunk, parts, type, rows[i], 1, value);
        } else if (size == sizeof(int64_t)) {
            tn_store64(value, tn_load64(chunk + parts.values + rows[i] * size));
        } else {
            memcpy(value, chunk + parts.values + rows[i] * size, sizeof(tn_decimal));
        }
    }
}
