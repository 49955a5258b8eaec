#include "exec/table/chunk.h"

#include "base/bits.h"
#include "value/units.h"

#define ALIGNMENT sizeof(int64_t)

typedef uintptr_t text_word __attribute__((may_alias)); /* half of a tn_text */

/* Offsets in the chunk; 0 for a part that is absent. */
typedef struct {
    uint32_t values, validity, text;
    bool is_narrow, has_bounds;
    int16_t scale;       /* of narrow decimals */
    int64_t least, most; /* of integers and narrow decimals, with the 0 of any NULL */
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

static TN_VECTORISED void note_bounds(const char *chunk, column_parts *parts, size_t count) {
    const char *values = chunk + parts->values;
    const bool is_narrow = parts->is_narrow;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t row = 0; row < count; row++) {
        const int64_t value =
            is_narrow ? ((const int32_t *)values)[row] : ((const int64_t *)values)[row];
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    parts->least = least;
    parts->most = most;
    parts->has_bounds = true;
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
        if (parts.is_narrow || (parts.values && builder->schema.fields[i].type == TN_INT64))
            note_bounds(chunk, (column_parts *)chunk + i, builder->rows);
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

static tn_text text_at(const char *chunk, column_parts parts, size_t row) {
    const uint32_t *ends = (const uint32_t *)(chunk + parts.values),
                   start = row ? ends[row - 1] : 0;
    return (tn_text){chunk + parts.text + start, ends[row] - start};
}

/* All but the first of `count`, each as its address and its size. */
static TN_VECTORISED void read_texts(uintptr_t text, const uint32_t *restrict ends, size_t count,
                                     text_word *restrict words) {
    for (size_t i = 1; i < count; i++) {
        words[2 * i] = text + ends[i - 1];
        words[2 * i + 1] = ends[i] - ends[i - 1];
    }
}

static TN_VECTORISED void widen_integers(int64_t *restrict to, const int32_t *restrict from,
                                         size_t count) {
    for (size_t row = 0; row < count; row++) to[row] = from[row];
}

/* Reads what is stored in 32 bits a row. */
static void widen(const char *chunk, column_parts parts, tn_type type, size_t first, size_t count,
                  void *to) {
    const int32_t *from = (const int32_t *)(chunk + parts.values) + first;
    for (size_t row = count; count > 1 && row < 2 * count; row += TN_CACHE_LINE / sizeof *from)
        __builtin_prefetch(
            (const void *)((uintptr_t)from + row * sizeof *from)); /* the next batch */
    if (tn_is_text(type)) {
        *(tn_text *)to = text_at(chunk, parts, first);
        read_texts((uintptr_t)(chunk + parts.text), (const uint32_t *)from, count, to);
        return;
    }
    int64_t units[TN_BATCH_ROWS];
    widen_integers(type == TN_DECIMAL ? units : to, from, count);
    if (type == TN_DECIMAL) tn_decimals_of(units, count, parts.scale, to);
}

void tn_chunk_read(const char *chunk, size_t column, size_t first, size_t count,
                   tn_vectors *vectors, size_t to) {
    const column_parts parts = ((const column_parts *)chunk)[column];
    const tn_type type = vectors->schema.fields[to].type;
    tn_column *result = &vectors->columns[to];
    if (!parts.values) {
        *result = tn_column_of_nulls(type);
        return;
    }
    void *own_values = tn_vectors_fill(vectors, to);
    if (tn_is_text(type) || parts.is_narrow)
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

/* NULL for a column whose bounds tell nothing of the sieve's. */
static const column_parts *parts_for(const char *chunk, const tn_sieve *sieve) {
    const column_parts *parts = (const column_parts *)chunk + sieve->column;
    return sieve->is_ready && parts->has_bounds && parts->scale == sieve->scale ? parts : NULL;
}

bool tn_chunk_may_pass(const char *chunk, const tn_sieve *sieves) {
    for (const tn_sieve *sieve = sieves; sieve; sieve = sieve->next) {
        const column_parts *parts = parts_for(chunk, sieve);
        if (parts && (sieve->least > parts->most || sieve->most < parts->least ||
                      sieve->least > sieve->most))
            return false;
    }
    return true;
}

static TN_VECTORISED void flag_within(const char *values, bool is_narrow, size_t first,
                                      size_t count, int64_t least, int64_t most,
                                      uint8_t *restrict flags) {
    const uint64_t range = (uint64_t)most - (uint64_t)least;
    if (is_narrow)
        for (size_t i = 0; i < count; i++)
            flags[i] &= ((const uint32_t *)values)[first + i] - (uint32_t)least <= (uint32_t)range;
    else
        for (size_t i = 0; i < count; i++)
            flags[i] &= ((const uint64_t *)values)[first + i] - (uint64_t)least <= range;
}

static void flag_present(const uint8_t *validity, size_t count, uint8_t *flags) {
    for (size_t i = 0; i < count; i += 8) {
        uint8_t present[8];
        tn_unpack_bits(present, validity + i / 8, 8);
        tn_store64(flags + i, tn_load64(flags + i) & tn_load64(present));
    }
}

bool tn_chunk_sift(const char *chunk, const tn_sieve *sieves, size_t first, size_t count,
                   uint8_t *flags) {
    bool has_flags = false;
    for (const tn_sieve *sieve = sieves; sieve; sieve = sieve->next) {
        const column_parts *parts = parts_for(chunk, sieve);
        if (!parts || (sieve->least <= parts->least && sieve->most >= parts->most)) continue;
        if (!has_flags) memset(flags, 1, count);
        if (parts->validity)
            flag_present((const uint8_t *)chunk + parts->validity + first / 8, count, flags);
        has_flags = true;
        flag_within(chunk + parts->values, parts->is_narrow, first, count,
                    sieve->least > parts->least ? sieve->least : parts->least,
                    sieve->most < parts->most ? sieve->most : parts->most, flags);
    }
    return has_flags;
}

static TN_ALWAYS_INLINE void gather_row(const char *chunk, column_parts parts, size_t row,
                                        tn_vectors *vectors, size_t to, tn_type type, char *values,
                                        size_t i) {
    const size_t size = tn_value_size(type);
    char *value = values + i * size;
    const tn_column whole = {.validity = (const uint8_t *)chunk + parts.validity};
    if (!parts.values || (parts.validity && tn_is_null(&whole, row))) {
        memcpy(value, tn_column_of_nulls(type).values, size);
        tn_vectors_set_null(vectors, to, i);
    } else if (tn_is_text(type)) {
        *(tn_text *)value = text_at(chunk, parts, row);
    } else if (parts.is_narrow) {
        const int64_t number = ((const int32_t *)(chunk + parts.values))[row];
        if (type == TN_INT64)
            *(int64_t *)value = number;
        else
            *(tn_decimal *)value = (tn_decimal){number, parts.scale, TN_FINITE};
    } else if (size == sizeof(int64_t)) {
        tn_store64(value, tn_load64(chunk + parts.values + row * size));
    } else {
        memcpy(value, chunk + parts.values + row * size, sizeof(tn_decimal));
    }
}

void tn_chunk_pick(const char *chunk, size_t column, size_t first, const uint16_t *rows,
                   size_t count, tn_vectors *vectors, size_t to) {
    const column_parts parts = ((const column_parts *)chunk)[column];
    const tn_type type = vectors->schema.fields[to].type;
    void *values = tn_vectors_fill(vectors, to);
    if (!parts.is_narrow) {
        for (size_t i = 0; i < count; i++)
            gather_row(chunk, parts, first + rows[i], vectors, to, type, values, i);
        return;
    }
    const int32_t *from = (const int32_t *)(chunk + parts.values) + first;
    int64_t units[TN_BATCH_ROWS], *numbers = type == TN_DECIMAL ? units : values;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) numbers[i] = from[rows[i]];
    if (type == TN_DECIMAL) tn_decimals_of(units, count, parts.scale, values);
    if (!parts.validity) return;
    const tn_column whole = {.validity = (const uint8_t *)chunk + parts.validity};
    bool is_valid[TN_BATCH_ROWS + 8];
    for (size_t i = 0; i < count; i++) is_valid[i] = !tn_is_null(&whole, first + rows[i]);
    memset(is_valid + count, true, 8);
    tn_vectors_set_validity(vectors, to, is_valid, count);
}

void tn_chunks_gather(const char *const *chunks, const uint32_t *rows, size_t column, size_t count,
                      tn_vectors *vectors, size_t to) {
    const tn_type type = vectors->schema.fields[to].type;
    char *values = tn_vectors_fill(vectors, to);
    for (size_t i = 0; i < count; i++)
        gather_row(chunks[i], ((const column_parts *)chunks[i])[column], rows[i], vectors, to, type,
                   values, i);
}
