#include "data/row.h"

const tn_keys tn_no_keys;

tn_row_layout tn_row_layout_of(tn_schema schema, bool has_position) {
    tn_row_layout layout = {.schema = schema, .has_position = has_position, .all_raw = true};
    layout.key_offset = sizeof(tn_row) + (has_position ? sizeof(uint64_t) : 0);
    layout.fixed_size = layout.key_offset;
    for (size_t column = 0; column < schema.count; column++) {
        tn_type type = schema.fields[column].type;
        layout.all_raw &= type == TN_RAW;
        layout.fixed_size += (type != TN_RAW) + (tn_is_text(type) ? 1 : tn_value_size(type));
    }
    return layout;
}

static const tn_text *first_column_if_raw(const tn_row_layout *layout, const tn_batch *batch) {
    return layout->schema.count && layout->schema.fields->type == TN_RAW ? batch->columns->values
                                                                         : NULL;
}

/* From the end of a stored key's distance to its bytes in the first column; 0 if not near. */
static TN_ALWAYS_INLINE size_t distance_to(tn_text key, const tn_text *first_column, size_t row) {
    if (!first_column) return 0;
    tn_text cells = first_column[row];
    size_t offset = (uintptr_t)key.data - (uintptr_t)cells.data;
    bool is_near = offset <= UINT8_MAX - tn_size_bytes(SIZE_MAX) && offset + key.size <= cells.size;
    return is_near ? tn_size_bytes(cells.size) + offset : 0;
}

void tn_rows_measure(const tn_row_layout *layout, const tn_batch *batch, uint32_t *restrict sizes) {
    const tn_keys *keys = batch->keys;
    const tn_text *first_column = first_column_if_raw(layout, batch);
    const size_t count = batch->count, fixed = layout->fixed_size;
    for (size_t row = 0; row < count; row++) {
        sizes[row] = (uint32_t)fixed;
        if (keys->classes[row] != TN_KEY_LONG) continue;
        tn_text key = keys->bytes[row];
        sizes[row] +=
            tn_size_bytes(key.size) + 1 + (distance_to(key, first_column, row) ? 0 : key.size);
    }
    for (size_t column = 0; column < layout->schema.count; column++) {
        if (!tn_is_text(layout->schema.fields[column].type)) continue;
        const tn_text *values = batch->columns[column].values;
        for (size_t row = 0; row < count; row++)
            sizes[row] += (uint32_t)(values[row].size + tn_size_bytes(values[row].size) - 1);
    }
}

static TN_ALWAYS_INLINE char *put_long_key(char *to, tn_text key, size_t distance) {
    to = tn_put_size(to, key.size);
    *to++ = (char)distance;
    return distance ? to : tn_copy(to, key);
}

static TN_ALWAYS_INLINE char *put_text(char *to, tn_text text) {
    return tn_copy(tn_put_size(to, text.size), text);
}

static TN_ALWAYS_INLINE void encode(const tn_row_layout layout, const tn_batch batch,
                                    const uint32_t *sizes, const uint16_t *rows,
                                    char *const *places, size_t count, bool all_raw) {
    const tn_keys *keys = batch.keys;
    const tn_text *first_column = first_column_if_raw(&layout, &batch);
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        char *to = places[i];
        *(tn_row *)to = (tn_row){keys->hashes[row], sizes[row], keys->classes[row], false};
        if (layout.has_position) tn_store64(to + sizeof(tn_row), batch.positions[row]);
        to += layout.key_offset;
        if (keys->classes[row] == TN_KEY_LONG)
            to = put_long_key(to, keys->bytes[row],
                              distance_to(keys->bytes[row], first_column, row));
        for (size_t index = 0; index < layout.schema.count; index++) {
            const tn_column *column = &batch.columns[index];
            tn_type type = all_raw ? TN_RAW : layout.schema.fields[index].type;
            if (type != TN_RAW) *to++ = (char)!tn_is_null(column, row);
            if (tn_is_text(type))
                to = put_text(to, ((const tn_text *)column->values)[row]);
            else if (type == TN_DECIMAL)
                to = mempcpy(to, (const tn_decimal *)column->values + row, sizeof(tn_decimal));
            else
                to = mempcpy(to, (const int64_t *)column->values + row, sizeof(int64_t));
        }
    }
}

void tn_rows_encode(const tn_row_layout *layout, const tn_batch *batch, const uint32_t *sizes,
                    const uint16_t *rows, char *const *places, size_t count) {
    if (layout->all_raw)
        encode(*layout, *batch, sizes, rows, places, count, true);
    else
        encode(*layout, *batch, sizes, rows, places, count, false);
}

tn_status tn_row_decoder_init(tn_context *ctx, tn_arena *arena, tn_row_decoder *decoder,
                              const tn_row_layout *layout) {
    decoder->layout = layout;
    decoder->keys.bytes = decoder->key_bytes;
    return tn_vectors_init(ctx, arena, &decoder->vectors, layout->schema);
}

typedef struct {
    tn_row_decoder *decoder;
    tn_row *const *rows;
    size_t count;
    const char *cursors[TN_BATCH_ROWS]; /* at the next column */
    bool is_valid[TN_BATCH_ROWS + 8];
} decoding;

/* Where a row's columns begin. */
static TN_ALWAYS_INLINE const char *pass_key(const tn_row_layout *layout, const tn_row *row,
                                             tn_text *key) {
    const char *at = (const char *)row + layout->key_offset;
    if (row->key_class != TN_KEY_LONG) return at;
    *key = tn_row_long_key(layout, row);
    tn_text stored = tn_get_sized(at);
    return stored.data + 1 + (*stored.data ? 0 : stored.size);
}

static TN_ALWAYS_INLINE void decode_values(decoding *self, void *restrict values, tn_type type,
                                           bool is_first) {
    const tn_row_layout layout = *self->decoder->layout;
    tn_text *keys = self->decoder->key_bytes;
    tn_row *const *rows = self->rows;
    for (size_t row = 0, count = self->count; row < count; row++) {
        const char *at = is_first ? pass_key(&layout, rows[row], &keys[row]) : self->cursors[row];
        if (type != TN_RAW) memcpy(&self->is_valid[row], at++, sizeof(bool));
        tn_text value = tn_is_text(type) ? tn_get_sized(at) : (tn_text){at, tn_value_size(type)};
        if (tn_is_text(type))
            ((tn_text *)values)[row] = value;
        else
            memcpy((char *)values + row * value.size, at, value.size);
        self->cursors[row] = value.data + value.size;
    }
}

static TN_ALWAYS_INLINE void decode_column(decoding *self, size_t column, bool is_first) {
    tn_vectors *vectors = &self->decoder->vectors;
    void *values = tn_vectors_fill(vectors, column);
    switch (vectors->schema.fields[column].type) {
    case TN_RAW: decode_values(self, values, TN_RAW, is_first); return;
    case TN_TEXT: decode_values(self, values, TN_TEXT, is_first); break;
    case TN_DECIMAL: decode_values(self, values, TN_DECIMAL, is_first); break;
    default: decode_values(self, values, TN_INT64, is_first); break;
    }
    tn_vectors_set_validity(vectors, column, self->is_valid, self->count);
}

/* A lone integer, such as a row number, needs no cursors unless some key is long. */
static bool decode_lone_integer(decoding *self) {
    const tn_row_layout layout = *self->decoder->layout;
    if (layout.schema.count != 1 || layout.schema.fields->type != TN_INT64) return false;
    uint64_t *restrict values = tn_vectors_fill(&self->decoder->vectors, 0);
    tn_row *const *rows = self->rows;
    bool *restrict is_valid = self->is_valid;
#pragma GCC unroll 4
    for (size_t row = 0, count = self->count; row < count; row++) {
        const char *at = (const char *)rows[row] + layout.key_offset;
        if (TN_UNLIKELY(rows[row]->key_class == TN_KEY_LONG)) return false;
        memcpy(&is_valid[row], at, sizeof(bool));
        values[row] = tn_load64(at + 1);
    }
    tn_vectors_set_validity(&self->decoder->vectors, 0, is_valid, self->count);
    return true;
}

tn_batch tn_rows_decode(tn_row_decoder *decoder, tn_row *const *rows, size_t count,
                        unsigned extras) {
    const tn_row_layout layout = *decoder->layout;
    tn_batch batch = {.count = count, .columns = decoder->vectors.columns};
    decoding self;
    self.decoder = decoder;
    self.rows = rows;
    self.count = count;
    memset(self.is_valid + count, true, 8);
    for (size_t i = 0; !layout.schema.count && extras & TN_DECODE_KEYS && i < count; i++)
        pass_key(&layout, rows[i], &decoder->key_bytes[i]);
    if (layout.schema.count && !decode_lone_integer(&self)) decode_column(&self, 0, true);
    for (size_t column = 1; column < layout.schema.count; column++)
        decode_column(&self, column, false);
    if (extras & TN_DECODE_KEYS) {
        batch.keys = &decoder->keys;
        for (size_t i = 0; i < count; i++) {
            decoder->keys.hashes[i] = rows[i]->hash;
            decoder->keys.classes[i] = rows[i]->key_class;
        }
    }
    if (extras & TN_DECODE_POSITIONS && layout.has_position) {
        batch.positions = decoder->positions;
        for (size_t i = 0; i < count; i++) decoder->positions[i] = tn_row_position(rows[i]);
    }
    return batch;
}
