#include "io/arrow/decode.h"

#include "base/text.h"
#include "io/arrow/packed.h"
#include "value/calendar.h"
#include "value/half.h"

/* So much of a buffer's end is copied at once, for all the values in it. */
#define TAIL_SIZE 256

/* A dictionary is decoded whole if it is used this often, and its entries fit a worker's buffers
 * with their hashes and matches. */
#define ROWS_PER_ENTRY 4
#define ENTRY_BYTES 64

static const char stray_index[] = "an index that lies outside its dictionary";

typedef struct {
    tn_arrow_decoder *decoder;
    const char *column;
    const tn_arrow_type *type; /* of the values, as is the array: a dictionary is looked through */
    const struct ArrowArray *array;
    void *out;
    size_t first, count;
    /* Unless the values are those from `first` on: the rows that are not NULL, and their places. */
    const uint16_t *rows;
    const size_t *places;
    tn_arena *copies;
} reading;

#define EACH_VALUE(self, is_sparse, row, place)                                                    \
    for (size_t i_ = 0, end_ = (self)->count, first_ = (self)->first, row, place;                  \
         i_ < end_ &&                                                                              \
         ((row) = (is_sparse) ? (self)->rows[i_] : i_,                                             \
         (place) = (is_sparse) ? (self)->places[i_] : first_ + i_, (void)(place), true);           \
         i_++)

static tn_status refuse(const reading *self, const char *what) {
    return tn_fail(self->decoder->ctx, "%s: column \"%s\" holds %s", self->decoder->table,
                   self->column, what);
}

/* Has as many bytes as follow these fetched for the next batch. They need not exist. */
static TN_ALWAYS_INLINE void fetch_next(const void *bytes, size_t size) {
    for (size_t at = size; at < 2 * size; at += TN_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)bytes + at), 0, 2);
}

static TN_VECTORISED void widen(const char *restrict values, int64_t *restrict out, size_t count,
                                size_t size, bool is_signed) {
#define WIDEN(bytes, with_sign)                                                                    \
    TN_EACH_IN_BATCH(row, count, out[row] = tn_integer_in(values, row, bytes, with_sign))
    switch (is_signed ? -(int)size : (int)size) {
    case 1: WIDEN(1, false); break;
    case -1: WIDEN(1, true); break;
    case 2: WIDEN(2, false); break;
    case -2: WIDEN(2, true); break;
    case 4: WIDEN(4, false); break;
    case -4: WIDEN(4, true); break;
    default: WIDEN(8, true); break;
    }
#undef WIDEN
    fetch_next(values, count * size);
}

static TN_ALWAYS_INLINE void read_integers_of(const reading *self, bool is_sparse, size_t size,
                                              bool is_signed) {
    const void *restrict values = self->array->buffers[TN_VALUES_BUFFER];
    int64_t *restrict out = self->out;
    if (!is_sparse) {
        widen((const char *)values + self->first * size, out, self->count, size, is_signed);
        return;
    }
    EACH_VALUE(self, is_sparse, row, place)
    out[row] = tn_integer_in(values, place, size, is_signed);
}

static TN_ALWAYS_INLINE void read_integers(const reading *self, bool is_sparse) {
    bool is_signed = self->type->kind != TN_ARROW_UNSIGNED;
    switch (self->type->size) {
    case 1: read_integers_of(self, is_sparse, 1, is_signed); break;
    case 2: read_integers_of(self, is_sparse, 2, is_signed); break;
    case 4:
        if (is_signed)
            read_integers_of(self, is_sparse, 4, true);
        else
            read_integers_of(self, is_sparse, 4, false);
        break;
    default: read_integers_of(self, is_sparse, 8, true); break;
    }
}

static TN_ALWAYS_INLINE tn_status read_times(const reading *self, bool is_sparse) {
    int64_t *out = self->out;
    read_integers(self, is_sparse);
    const int scale = self->type->scale;
    if (self->type->kind == TN_ARROW_DATE && scale) {
        EACH_VALUE(self, is_sparse, row, place) {
            if (out[row] % TN_DAY_MILLISECONDS) return refuse(self, "a date with a time of day");
            out[row] /= TN_DAY_MILLISECONDS;
        }
    } else if (self->type->kind == TN_ARROW_TIMESTAMP && scale < TN_MICROSECOND_DIGITS) {
        const int64_t unit = (int64_t)tn_powers_of_ten[TN_MICROSECOND_DIGITS - scale];
        EACH_VALUE(self, is_sparse, row, place)
        if (!tn_is_infinite_timestamp(out[row]) &&
            __builtin_mul_overflow(out[row], unit, &out[row]))
            return refuse(self, "a timestamp that is more than 292,000 years away");
    }
    return TN_OK;
}

static TN_ALWAYS_INLINE void read_floats(const reading *self, bool is_sparse) {
    const char *values = self->array->buffers[TN_VALUES_BUFFER];
    double *out = self->out;
    if (self->type->size == sizeof(double)) {
        read_integers_of(self, is_sparse, sizeof(double), true);
    } else if (self->type->size == sizeof(float)) {
        EACH_VALUE(self, is_sparse, row, place) {
            float value;
            memcpy(&value, values + place * sizeof value, sizeof value);
            out[row] = value;
        }
    } else {
        EACH_VALUE(self, is_sparse, row, place)
        out[row] = tn_half_to_double((uint16_t)tn_integer_in(values, place, 2, false));
    }
}

/* False if the value has more digits than a decimal holds. */
static bool read_wide_decimal(const char *from, const tn_arrow_type *type, tn_decimal *value) {
    tn_int128 halves[2];
    memcpy(halves, from, type->size);
    value->digits = *halves;
    return (type->size == sizeof *halves || halves[1] == -(*halves < 0)) &&
           (tn_uint128)*halves + TN_DECIMAL_MAX <= 2 * TN_DECIMAL_MAX;
}

static TN_ALWAYS_INLINE tn_status read_decimals(const reading *self, bool is_sparse) {
    const tn_arrow_type *type = self->type;
    const char *values = self->array->buffers[TN_VALUES_BUFFER];
    tn_decimal *out = self->out;
    if (type->kind == TN_ARROW_UNSIGNED) {
        EACH_VALUE(self, is_sparse, row, place)
        out[row] = (tn_decimal){.digits = tn_load64(values + place * sizeof(uint64_t))};
        return TN_OK;
    }
    EACH_VALUE(self, is_sparse, row, place) {
        out[row] = (tn_decimal){.scale = type->scale > 0 ? type->scale : 0};
        bool fits = true;
        if (type->size <= sizeof(int64_t))
            out[row].digits = tn_integer_in(values, place, type->size, true);
        else
            fits = read_wide_decimal(values + place * type->size, type, &out[row]);
        for (int zeros = -type->scale; fits && zeros > 0; zeros--)
            fits = tn_decimal_multiply(out[row], tn_decimal_of(10), &out[row]);
        if (!fits) return refuse(self, "a number of more than 38 digits");
    }
    return TN_OK;
}

tn_status tn_arrow_check_length(const tn_arrow_decoder *decoder, const char *column,
                                tn_text value) {
    const size_t longest = decoder->ctx->limits.record_size;
    if (value.size <= longest) return TN_OK;
    return tn_fail(decoder->ctx, "%s: a value in column \"%s\" is longer than %s; raise --memory",
                   decoder->table, column, tn_size_text(longest).text);
}

/* A copy of the end of the buffer that was last read close to its end. */
typedef struct {
    const char *end, *copy_end;
} tail;

/* Moves a value that is long, or near the end of `buffer`, to where slack follows it. */
static tn_status give_slack(const reading *self, tail *last, tn_text buffer, tn_text *value) {
    tn_context *ctx = self->decoder->ctx;
    tn_arena *copies = self->copies;
    TN_TRY(tn_arrow_check_length(self->decoder, self->column, *value));
    const char *end = buffer.data + buffer.size;
    size_t distance = (size_t)(end - value->data);
    if (distance > TAIL_SIZE)
        return (value->data = tn_arena_string(ctx, copies, *value)) ? TN_OK : TN_FAILED;
    if (last->end != end) {
        size_t size = tn_min(buffer.size, TAIL_SIZE);
        const char *copy = tn_arena_string(ctx, copies, (tn_text){end - size, size});
        if (!copy) return TN_FAILED;
        *last = (tail){end, copy + size};
    }
    value->data = last->copy_end - distance;
    return TN_OK;
}

static TN_ALWAYS_INLINE tn_status settle(const reading *self, tail *last, size_t longest,
                                         tn_text buffer, size_t start, size_t size, tn_text *out) {
    if (TN_LIKELY(start + size + TN_SLACK <= buffer.size && size <= longest)) {
        *out = (tn_text){buffer.data + start, size};
        return TN_OK;
    }
    if (size > buffer.size || start > buffer.size - size)
        return refuse(self, "a value that lies outside its buffer");
    *out = size ? (tn_text){buffer.data + start, size} : tn_no_text();
    return size ? give_slack(self, last, buffer, out) : TN_OK;
}

/* Without offsets, each value has the type's size. */
static TN_ALWAYS_INLINE tn_status read_bytes(const reading *self, bool is_sparse,
                                             size_t offset_size) {
    const struct ArrowArray *array = self->array;
    const void *offsets = array->buffers[TN_VALUES_BUFFER];
    const size_t longest = self->decoder->ctx->limits.record_size, size = self->type->size,
                 end = (size_t)(array->offset + array->length);
    const tn_text data = offset_size ? (tn_text){array->buffers[TN_DATA_BUFFER],
                                                 tn_offset_in(offsets, end, offset_size)}
                                     : (tn_text){array->buffers[TN_VALUES_BUFFER], end * size};
    tn_text *out = self->out;
    tail last = {0};
    EACH_VALUE(self, is_sparse, row, place) {
        size_t start = offset_size ? tn_offset_in(offsets, place, offset_size) : place * size;
        size_t stop = offset_size ? tn_offset_in(offsets, place + 1, offset_size) : start + size;
        TN_TRY(settle(self, &last, longest, data, start, stop - start, &out[row]));
    }
    return TN_OK;
}

static TN_ALWAYS_INLINE tn_status read_views(const reading *self, bool is_sparse) {
    const struct ArrowArray *array = self->array;
    const tn_arrow_view *views = array->buffers[TN_VALUES_BUFFER];
    const tn_text all = {(const char *)views,
                         (size_t)(array->offset + array->length) * sizeof *views};
    const void *sizes = array->buffers[array->n_buffers - 1];
    const size_t longest = self->decoder->ctx->limits.record_size;
    tn_text *out = self->out;
    tail last[2] = {0};
    if (!is_sparse) fetch_next(views + self->first, self->count * sizeof *views);
    EACH_VALUE(self, is_sparse, row, place) {
        const tn_arrow_view view = views[place];
        if (view.size <= TN_INLINE_VIEW_SIZE) {
            TN_TRY(settle(self, &last[0], SIZE_MAX, all,
                          place * sizeof view + offsetof(tn_arrow_view, start), view.size,
                          &out[row]));
            continue;
        }
        tn_text data = {0};
        if (view.buffer < array->n_buffers - TN_FIXED_VIEW_BUFFERS)
            data = (tn_text){array->buffers[TN_DATA_BUFFER + view.buffer],
                             tn_offset_in(sizes, view.buffer, sizeof(int64_t))};
        TN_TRY(settle(self, &last[1], longest, data, view.offset, view.size, &out[row]));
    }
    return TN_OK;
}

static tn_status read_packed_booleans(const reading *self, bool is_sparse) {
    static const char bytes[2 + TN_SLACK] = {0, 1};
    const void *bits = self->array->buffers[TN_VALUES_BUFFER];
    EACH_VALUE(self, is_sparse, row, place)
    ((tn_text *)self->out)[row] = (tn_text){&bytes[tn_bit(bits, place)], 1};
    return TN_OK;
}

static TN_ALWAYS_INLINE tn_status read_values(const reading *self, bool is_sparse) {
    const tn_arrow_type *type = self->type;
    if (tn_arrow_storage(type) == TN_DECIMAL) return read_decimals(self, is_sparse);
    if (type->is_opaque && type->kind < TN_ARROW_BYTES)
        return type->kind == TN_ARROW_BOOLEAN ? read_packed_booleans(self, is_sparse)
                                              : read_bytes(self, is_sparse, 0);
    switch (type->kind) {
    case TN_ARROW_BOOLEAN:
        EACH_VALUE(self, is_sparse, row, place)
        ((int64_t *)self->out)[row] = tn_bit(self->array->buffers[TN_VALUES_BUFFER], place);
        return TN_OK;
    case TN_ARROW_FLOAT: read_floats(self, is_sparse); return TN_OK;
    case TN_ARROW_BYTES:
        return type->size == 4 ? read_bytes(self, is_sparse, 4) : read_bytes(self, is_sparse, 8);
    case TN_ARROW_VIEW: return read_views(self, is_sparse);
    case TN_ARROW_FIXED_BYTES:
    case TN_ARROW_INTERVAL: return read_bytes(self, is_sparse, 0);
    case TN_ARROW_LIST:
    case TN_ARROW_FIXED_LIST:
    case TN_ARROW_STRUCT:
        EACH_VALUE(self, is_sparse, row, place)
        TN_TRY(tn_arrow_pack(self->decoder->ctx, self->copies, type, self->array,
                             place - (size_t)self->array->offset, (tn_text *)self->out + row));
        return TN_OK;
    default: return read_times(self, is_sparse);
    }
}

static tn_status read_consecutive(const reading *self) { return read_values(self, false); }

static bool has_engine_form(const tn_arrow_type *type) {
    return type->size == sizeof(int64_t) && !type->is_opaque &&
           (type->kind == TN_ARROW_SIGNED || type->kind == TN_ARROW_FLOAT ||
            (type->kind == TN_ARROW_TIMESTAMP && type->scale >= TN_MICROSECOND_DIGITS));
}

/* Takes the rows whose value is NULL off the lists, and makes them NULL in the column. */
static void drop_nulls(reading *self, size_t column, uint16_t *rows, size_t *places) {
    bool has_values = self->type->kind != TN_ARROW_NULL;
    const uint8_t *validity = has_values ? tn_arrow_validity(self->array) : NULL;
    if (has_values && !validity) return;
    tn_vectors *vectors = &self->decoder->vectors;
    tn_type storage = vectors->schema.fields[column].type;
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (has_values && tn_bit(validity, places[i])) {
            rows[kept] = rows[i];
            places[kept++] = places[i];
            continue;
        }
        tn_vectors_set_null(vectors, column, rows[i]);
        if (storage == TN_TEXT)
            ((tn_text *)self->out)[rows[i]] = tn_no_text();
        else if (storage == TN_DECIMAL)
            ((tn_decimal *)self->out)[rows[i]] = (tn_decimal){0};
        else
            ((int64_t *)self->out)[rows[i]] = 0;
    }
    self->count = kept;
}

static tn_status look_up(reading *self, size_t *places) {
    const struct ArrowArray *indices = self->array, *dictionary = indices->dictionary;
    const size_t size = self->type->size;
    const bool is_signed = self->type->kind == TN_ARROW_SIGNED;
    for (size_t i = 0; i < self->count; i++) {
        size_t index =
            (size_t)tn_integer_in(indices->buffers[TN_VALUES_BUFFER], places[i], size, is_signed);
        if (index >= (size_t)dictionary->length) return refuse(self, stray_index);
        places[i] = (size_t)dictionary->offset + index;
    }
    self->type = self->type->dictionary;
    self->array = dictionary;
    return TN_OK;
}

bool tn_arrow_is_worth_coding(const tn_arrow_decoder *decoder, size_t entries, size_t rows) {
    const tn_limits *limits = &decoder->ctx->limits;
    return entries && entries <= rows / ROWS_PER_ENTRY &&
           entries * decoder->vectors.schema.count * ENTRY_BYTES <=
               limits->output_buffers * limits->output_size;
}

static bool is_worth_decoding(const reading *self) {
    const struct ArrowArray *dictionary = self->array->dictionary;
    const tn_arrow_kind kind = self->type->dictionary->kind;
    return (kind == TN_ARROW_BYTES || kind == TN_ARROW_VIEW) && !tn_arrow_validity(dictionary) &&
           tn_arrow_is_worth_coding(self->decoder, (size_t)dictionary->length,
                                    (size_t)self->array->length);
}

static tn_status decode_entries(const reading *self, tn_decoded_dictionary *decoded) {
    static _Atomic uint64_t dictionaries;
    tn_context *ctx = self->decoder->ctx;
    const struct ArrowArray *dictionary = decoded->dictionary = self->array->dictionary;
    const size_t count = (size_t)dictionary->length;
    tn_arena_free(ctx, &decoded->arena);
    if (!(decoded->is_usable = is_worth_decoding(self))) return TN_OK;
    tn_text *entries = TN_NEW(ctx, &decoded->arena, tn_text, count + 1);
    if (!entries || !(decoded->codes = TN_NEW(ctx, &decoded->arena, uint32_t, TN_BATCH_ROWS)))
        return TN_FAILED;
    entries[count] = tn_no_text();
    decoded->coding = (tn_coding){self->out, ++dictionaries, entries, count + 1, decoded->codes};
    const reading all = {self->decoder,
                         self->column,
                         self->type->dictionary,
                         dictionary,
                         entries,
                         (size_t)dictionary->offset,
                         count,
                         .copies = &decoded->arena};
    return read_consecutive(&all);
}

static tn_status read_coded(const reading *self, size_t column,
                            const tn_decoded_dictionary *decoded) {
    tn_vectors *vectors = &self->decoder->vectors;
    const uint8_t *validity = tn_arrow_validity(self->array);
    const tn_text *entries = decoded->coding.entries;
    const size_t count = self->count, null_code = decoded->coding.count - 1;
    uint64_t indices[TN_BATCH_ROWS];
    reading numbers = *self;
    numbers.out = indices;
    read_integers(&numbers, false);
    bool is_valid[TN_BATCH_ROWS + 8] = {0};
    for (size_t row = 0; validity && row < count; row++)
        is_valid[row] = tn_bit(validity, self->first + row);
    uint32_t *restrict codes = decoded->codes;
    tn_text *restrict out = self->out;
    for (size_t row = 0; row < count; row++) {
        const bool is_null = validity && !is_valid[row];
        if (TN_UNLIKELY((indices[row] >= null_code) & !is_null)) return refuse(self, stray_index);
        out[row] = entries[codes[row] = (uint32_t)(is_null ? null_code : indices[row])];
    }
    if (validity) tn_vectors_set_validity(vectors, column, is_valid, count);
    vectors->columns[column].coding = &decoded->coding;
    return TN_OK;
}

void tn_arrow_decoder_forget(tn_arrow_decoder *decoder) {
    for (size_t i = 0; decoder->dictionaries && i < decoder->vectors.schema.count; i++) {
        tn_arena_free(decoder->ctx, &decoder->dictionaries[i].arena);
        decoder->dictionaries[i].dictionary = NULL;
    }
}

tn_status tn_arrow_decoder_init(tn_context *ctx, tn_arena *arena, tn_arrow_decoder *decoder,
                                const char *table, tn_schema schema) {
    *decoder = (tn_arrow_decoder){.ctx = ctx, .table = table};
    TN_TRY(tn_vectors_init(ctx, arena, &decoder->vectors, schema));
    decoder->dictionaries = TN_NEW(ctx, arena, tn_decoded_dictionary, schema.count);
    return decoder->dictionaries ? TN_OK : TN_FAILED;
}

void tn_arrow_decoder_free(tn_arrow_decoder *decoder) {
    tn_arrow_decoder_forget(decoder);
    tn_arena_free(decoder->ctx, &decoder->copies);
}

/* Whether the bytes under a NULL can be read as a value, whatever they are. */
static bool can_read_under_nulls(const tn_arrow_type *type) {
    if (type->dictionary || type->is_opaque) return false;
    switch (type->kind) {
    case TN_ARROW_BOOLEAN:
    case TN_ARROW_SIGNED:
    case TN_ARROW_FLOAT:
    case TN_ARROW_BYTES: return true;
    case TN_ARROW_UNSIGNED: return type->size < sizeof(uint64_t);
    case TN_ARROW_DATE: return !type->scale;
    default: return has_engine_form(type);
    }
}

/* NULLs come at random, so nothing here branches on them. */
static tn_status read_with_nulls(const reading *self, size_t column) {
    TN_TRY(read_consecutive(self));
    const uint8_t *validity = tn_arrow_validity(self->array);
    const size_t count = self->count, first = self->first;
    bool is_valid[TN_BATCH_ROWS + 8] = {0};
    if (self->type->kind == TN_ARROW_BYTES) {
        for (size_t row = 0; row < count; row++)
            ((tn_text *)self->out)[row].size *= is_valid[row] = tn_bit(validity, first + row);
    } else {
        for (size_t row = 0; row < count; row++)
            ((uint64_t *)self->out)[row] *= is_valid[row] = tn_bit(validity, first + row);
    }
    tn_vectors_set_validity(&self->decoder->vectors, column, is_valid, count);
    return TN_OK;
}

tn_status tn_arrow_decode(tn_arrow_decoder *decoder, size_t column, const tn_arrow_type *type,
                          const struct ArrowArray *array, size_t first, size_t count) {
    reading self = {decoder,
                    type->name,
                    type,
                    array,
                    tn_vectors_fill(&decoder->vectors, column),
                    (size_t)array->offset + first,
                    count,
                    .copies = &decoder->copies};
    if (type->kind != TN_ARROW_NULL && !type->dictionary && !tn_arrow_validity(array)) {
        if (!has_engine_form(type) || (uintptr_t)array->buffers[TN_VALUES_BUFFER] % sizeof(int64_t))
            return read_consecutive(&self);
        decoder->vectors.columns[column].values =
            (const int64_t *)array->buffers[TN_VALUES_BUFFER] + self.first;
        fetch_next(decoder->vectors.columns[column].values, count * sizeof(int64_t));
        return TN_OK;
    }
    if (can_read_under_nulls(type)) return read_with_nulls(&self, column);
    if (type->dictionary) {
        tn_decoded_dictionary *decoded = &decoder->dictionaries[column];
        if (decoded->dictionary != array->dictionary) TN_TRY(decode_entries(&self, decoded));
        if (decoded->is_usable) return read_coded(&self, column, decoded);
    }
    tn_selection all;
    size_t places[TN_BATCH_ROWS];
    tn_select_all(&all, count);
    for (size_t row = 0; row < count; row++) places[row] = self.first + row;
    self.rows = all.rows;
    self.places = places;
    drop_nulls(&self, column, all.rows, places);
    if (type->dictionary) {
        TN_TRY(look_up(&self, places));
        drop_nulls(&self, column, all.rows, places);
    }
    return self.count ? read_values(&self, true) : TN_OK;
}
