#include "data/batch.h"

tn_column tn_column_of_nulls(tn_type type) {
    static const tn_decimal zeros[TN_BATCH_ROWS];
    __extension__ static const tn_text empty[TN_BATCH_ROWS] = {
        [0 ... TN_BATCH_ROWS - 1] = {(const char *)zeros, 0}};
    return (tn_column){tn_is_text(type) ? (const void *)empty : zeros, (const uint8_t *)zeros,
                       NULL};
}

tn_status tn_vectors_init(tn_context *ctx, tn_arena *arena, tn_vectors *vectors, tn_schema schema) {
    size_t widest = 0;
    for (size_t i = 0; i < schema.count; i++)
        widest = tn_max(widest, tn_value_size(schema.fields[i].type));
    size_t values = tn_round_up(ctx->batch_rows * widest, sizeof(tn_text));
    *vectors = (tn_vectors){
        .schema = schema,
        .columns = TN_NEW(ctx, arena, tn_column, schema.count),
        .stride = values + tn_round_up(ctx->batch_rows, 8 * sizeof(tn_text)) / 8,
        .validity_offset = values,
    };
    vectors->storage = tn_arena_zeroed(ctx, arena, vectors->stride * schema.count);
    return vectors->columns && vectors->storage ? TN_OK : TN_FAILED;
}

tn_status tn_vectors_keep_codings(tn_context *ctx, tn_arena *arena, tn_vectors *vectors) {
    const size_t size = sizeof(tn_coding) + ctx->batch_rows * sizeof(uint32_t);
    if (!(vectors->codings = TN_NEW(ctx, arena, tn_coding *, vectors->schema.count)))
        return TN_FAILED;
    for (size_t i = 0; i < vectors->schema.count; i++)
        if (vectors->schema.fields[i].type == TN_TEXT &&
            !(vectors->codings[i] = tn_arena_zeroed(ctx, arena, size)))
            return TN_FAILED;
    return TN_OK;
}

static uint8_t *validity_of(const tn_vectors *vectors, size_t column) {
    return (uint8_t *)vectors->storage + column * vectors->stride + vectors->validity_offset;
}

void tn_vectors_set_validity(tn_vectors *vectors, size_t column, const bool *is_valid,
                             size_t count) {
    if (!memchr(is_valid, false, count)) return;
    tn_pack_bits(validity_of(vectors, column), is_valid, count);
    vectors->columns[column].validity = validity_of(vectors, column);
}

void tn_vectors_set_null(tn_vectors *vectors, size_t column, size_t row) {
    uint8_t *validity = validity_of(vectors, column);
    if (!vectors->columns[column].validity) {
        memset(validity, 0xff, vectors->stride - vectors->validity_offset);
        vectors->columns[column].validity = validity;
    }
    validity[row / 8] &= (uint8_t) ~(1U << row % 8);
}

static TN_ALWAYS_INLINE void gather(char *restrict to, const char *from, const uint16_t *rows,
                                    size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, from + rows[i] * size, size);
}

void tn_vectors_gather(tn_vectors *vectors, size_t column, const tn_column *from,
                       const uint16_t *rows, size_t count) {
    char *values = tn_vectors_fill(vectors, column);
    switch (tn_value_size(vectors->schema.fields[column].type)) {
    case sizeof(int64_t): gather(values, from->values, rows, count, sizeof(int64_t)); break;
    case sizeof(tn_text): gather(values, from->values, rows, count, sizeof(tn_text)); break;
    default: gather(values, from->values, rows, count, sizeof(tn_decimal)); break;
    }
    if (from->coding && from->coding->values == from->values && vectors->codings) {
        tn_coding *own = vectors->codings[column];
        gather((char *)(own + 1), (const char *)from->coding->codes, rows, count, sizeof(uint32_t));
        *own = *from->coding;
        own->values = values;
        own->codes = (const uint32_t *)(own + 1);
        vectors->columns[column].coding = own;
    }
    if (!from->validity) return;
    bool is_valid[TN_BATCH_ROWS + 8];
    for (size_t i = 0; i < count; i++) is_valid[i] = !tn_is_null(from, rows[i]);
    memset(is_valid + count, true, 8);
    tn_vectors_set_validity(vectors, column, is_valid, count);
}

static TN_ALWAYS_INLINE void repeat(char *restrict to, const char *restrict value, size_t count,
                                    size_t size) {
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < size; at += sizeof(uint64_t))
            tn_store64(to + i * size + at, tn_load64(value + at));
}

static TN_VECTORISED void repeat_value(char *to, const char *value, size_t count, size_t size) {
    switch (size) {
    case sizeof(int64_t): repeat(to, value, count, sizeof(int64_t)); break;
    case sizeof(tn_text): repeat(to, value, count, sizeof(tn_text)); break;
    default: repeat(to, value, count, sizeof(tn_decimal)); break;
    }
}

void tn_vectors_repeat(tn_vectors *vectors, size_t column, const tn_column *from, size_t row,
                       size_t count) {
    const tn_type type = vectors->schema.fields[column].type;
    const size_t size = tn_value_size(type);
    if (tn_is_null(from, row))
        vectors->columns[column] = tn_column_of_nulls(type);
    else
        repeat_value(tn_vectors_fill(vectors, column), (const char *)from->values + row * size,
                     count, size);
}

void tn_vectors_pad(tn_vectors *vectors, size_t column, size_t count) {
    const tn_field *field = &vectors->schema.fields[column];
    void *values = tn_vectors_fill(vectors, column);
    if (!tn_is_text(field->type)) {
        memset(values, 0, count * tn_value_size(field->type));
    } else {
        tn_text padding = field->type == TN_RAW ? field->padding : tn_no_text();
        for (size_t row = 0; row < count; row++) ((tn_text *)values)[row] = padding;
    }
    for (size_t row = 0; field->type != TN_RAW && row < count; row++)
        tn_vectors_set_null(vectors, column, row);
}

/* All of a step's loads come before its stores, whose addresses depend on them. A processor that
 * may not guess at those addresses would otherwise take one row at a time. */
void tn_select_flagged(tn_selection *selection, const tn_selection *from, const bool *flags) {
    if (from->count && from->rows[from->count - 1] == from->count - 1) {
        selection->count = tn_list_flagged((const uint8_t *)flags, from->count, selection->rows);
        return;
    }
    uint16_t *to = selection->rows;
    for (size_t i = 0, count = from->count; i < count; i += 8) {
        const uint64_t kept = tn_load64(flags + i);
        const uint64_t rows[] = {tn_load64(from->rows + i), tn_load64(from->rows + i + 4)};
#pragma GCC unroll 8
        for (unsigned k = 0; k < 8; k++) {
            *to = (uint16_t)(rows[k / 4] >> k % 4 * 16);
            to += (uint8_t)(kept >> 8 * k);
        }
    }
    selection->count = (size_t)(to - selection->rows);
}

/* Four places at a time: by their flags, a table has those of them that are kept. */
size_t tn_list_flagged(const uint8_t *flags, size_t count, uint16_t *kept) {
    static const uint16_t places[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    size_t row = 0, listed = 0;
#pragma GCC unroll 4
    for (uint64_t firsts = 0; row + 4 <= count; row += 4, firsts += 0x0004000400040004) {
        const uint32_t four = tn_load32(flags + row);
        tn_store64(kept + listed, tn_load64(places[four * 0x01020408 >> 24]) + firsts);
        listed += four * 0x01010101 >> 24;
    }
    for (; row < count; listed += flags[row++]) kept[listed] = (uint16_t)row;
    return listed;
}
