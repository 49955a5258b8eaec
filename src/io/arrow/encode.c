#include "io/arrow/encode.h"

#include "base/text.h"
#include "base/utf8.h"
#include "io/arrow/packed.h"
#include "value/calendar.h"
#include "value/format.h"
#include "value/half.h"

static tn_status refuse_number(const tn_arrow_maker *maker, const tn_arrow_type *type,
                               tn_decimal value) {
    char text[TN_FORMAT_ROOM + TN_DECIMAL_MAX_SCALE];
    tn_phrase shown = tn_excerpt((tn_text){text, (size_t)(tn_format_decimal(text, value) - text)});
    if (type->kind != TN_ARROW_DECIMAL)
        return tn_fail(maker->ctx, "%s in column \"%s\" does not fit the Arrow type \"%s\"",
                       shown.text, maker->column, type->format);
    return tn_fail(maker->ctx,
                   "%s in column \"%s\" does not fit decimal(%d,%d); cast the column to another "
                   "numeric(p,s), to double precision or to text",
                   shown.text, maker->column, type->precision, type->scale);
}

static TN_ALWAYS_INLINE bool narrow(const int64_t *restrict values, size_t count, size_t size,
                                    bool is_signed, void *restrict to) {
    uint64_t bias = is_signed ? UINT64_C(1) << (8 * size - 1) : 0, seen = 0;
    for (size_t row = 0; row < count; row++) {
        tn_put_integer(to, row, size, values[row]);
        seen |= (uint64_t)values[row] + bias;
    }
    return !(seen >> 8 * size);
}

static tn_status put_integers(const tn_arrow_maker *maker, const tn_arrow_type *type,
                              const int64_t *values, size_t count, void *to) {
    bool is_signed = type->kind != TN_ARROW_UNSIGNED, fits = true;
    if (type->kind == TN_ARROW_DATE && type->scale) {
        for (size_t row = 0; row < count; row++)
            ((int64_t *)to)[row] = values[row] * TN_DAY_MILLISECONDS;
    } else if (type->kind == TN_ARROW_TIMESTAMP && type->scale < TN_MICROSECOND_DIGITS) {
        const int64_t unit = (int64_t)tn_powers_of_ten[TN_MICROSECOND_DIGITS - type->scale];
        for (size_t row = 0; row < count; row++) {
            bool is_infinite = tn_is_infinite_timestamp(values[row]);
            ((int64_t *)to)[row] = is_infinite ? values[row] : values[row] / unit;
            fits &= is_infinite || values[row] % unit == 0;
        }
    } else if (type->size == sizeof(int64_t)) {
        memcpy(to, values, count * sizeof *values);
    } else {
        fits = type->size == 4   ? narrow(values, count, 4, is_signed, to)
               : type->size == 2 ? narrow(values, count, 2, is_signed, to)
                                 : narrow(values, count, 1, is_signed, to);
    }
    return fits ? TN_OK
                : tn_fail(maker->ctx, "a value in column \"%s\" does not fit the Arrow type \"%s\"",
                          maker->column, type->format);
}

static void put_floats(size_t size, tn_arrow_values from, void *to) {
    for (size_t row = 0; row < from.count; row++) {
        double value = from.storage == TN_DECIMAL
                           ? tn_decimal_to_double(((const tn_decimal *)from.values)[row])
                           : ((const double *)from.values)[row];
        if (size == sizeof(double))
            ((double *)to)[row] = value;
        else if (size == sizeof(float))
            ((float *)to)[row] = (float)value;
        else
            ((uint16_t *)to)[row] = tn_half_of_double(value);
    }
}

/* The digits that stand for the value at `scale` places, if any do. */
static bool rescale(tn_decimal value, int scale, tn_int128 *digits) {
    if (value.number_class != TN_FINITE) return false;
    for (; value.scale < scale; value.scale++) {
        if (tn_decimal_magnitude(value) > TN_DECIMAL_MAX / 10) return false;
        value.digits *= 10;
    }
    for (; value.scale > scale; value.scale--) {
        if (value.digits % 10) return false;
        value.digits /= 10;
    }
    *digits = value.digits;
    return true;
}

static tn_status put_decimals(const tn_arrow_maker *maker, const tn_arrow_type *type,
                              const tn_decimal *values, size_t count, char *to) {
    tn_int128 least = 0, most = 0;
    if (type->kind == TN_ARROW_DECIMAL) {
        for (int i = 0; i < type->precision && i < TN_DECIMAL_DIGITS; i++) most = most * 10 + 9;
        least = -most;
    } else {
        most = ((tn_int128)1 << (8 * type->size - (type->kind != TN_ARROW_UNSIGNED))) - 1;
        least = type->kind == TN_ARROW_UNSIGNED ? 0 : -most - 1;
    }
    const size_t size = type->size;
    const int scale = type->scale;
    for (size_t row = 0; row < count; row++, to += size) {
        const tn_int128 digits = values[row].digits;
        if (TN_LIKELY((size == sizeof digits) & (digits >= least) & (digits <= most) &
                      ((values[row].scale == scale) | !digits) & /* as a NULL has none */
                      (values[row].number_class == TN_FINITE))) {
            memcpy(to, &digits, sizeof digits);
            continue;
        }
        tn_int128 halves[2];
        if (!rescale(values[row], type->scale, halves) || *halves < least || *halves > most)
            return refuse_number(maker, type, values[row]);
        halves[1] = -(*halves < 0);
        memcpy(to, halves, sizeof halves); /* the next value or the slack takes what is too much */
    }
    return TN_OK;
}

static tn_status put_numbers(const tn_arrow_maker *maker, const tn_arrow_type *type,
                             tn_arrow_values from, void *to) {
    if (type->kind == TN_ARROW_FLOAT) return put_floats(type->size, from, to), TN_OK;
    return from.storage == TN_DECIMAL ? put_decimals(maker, type, from.values, from.count, to)
                                      : put_integers(maker, type, from.values, from.count, to);
}

/* The entries of dictionaries go by way of their packed form. */
static tn_status encode_packed(tn_arrow_maker *maker, const tn_arrow_type *type,
                               tn_arrow_values from, struct ArrowArray *array) {
    const tn_arrow_type *entry = tn_arrow_value_type(type);
    tn_arrow_type plain = entry->kind == TN_ARROW_BOOLEAN ? tn_arrow_type_of("c") : *entry;
    tn_text *packed = TN_NEW(maker->ctx, &maker->scratch, tn_text, from.count);
    char *bytes = tn_arena_zeroed(maker->ctx, &maker->scratch, from.count * plain.size + TN_SLACK);
    if (!packed || !bytes) return TN_FAILED;
    TN_TRY(put_numbers(maker, &plain, from, bytes));
    for (size_t row = 0; row < from.count; row++)
        if (!from.nulls || !from.nulls[row])
            packed[row] = (tn_text){bytes + row * plain.size, plain.size};
    return tn_arrow_unpack(maker, type, packed, from.count, array);
}

tn_status tn_fail_not_utf8(tn_context *ctx, tn_text text, const char *where) {
    return tn_fail(ctx,
                   "\"%s\" in %s is not UTF-8, as the text of Arrow and Parquet must be; name the "
                   "input's encoding with --encoding",
                   tn_excerpt(text).text, where);
}

static tn_status check_utf8(const tn_arrow_maker *maker, const tn_text *texts, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (tn_is_utf8(texts[row])) continue;
        tn_phrase where;
        snprintf(where.text, sizeof where.text, "column \"%.200s\"", maker->column);
        return tn_fail_not_utf8(maker->ctx, texts[row], where.text);
    }
    return TN_OK;
}

/* Texts that lie end to end are UTF-8 if the whole is, and none starts within a character. */
static bool are_utf8_together(const tn_arrow_type *type, const struct ArrowArray *array) {
    if (type->kind != TN_ARROW_BYTES || type->dictionary) return false;
    const void *offsets = array->buffers[TN_VALUES_BUFFER];
    const tn_text all = {array->buffers[TN_DATA_BUFFER],
                         tn_offset_in(offsets, (size_t)array->length, type->size)};
    for (size_t row = 0, start; (start = tn_offset_in(offsets, row, type->size)) < all.size; row++)
        if (tn_continues_character(all.data[start])) return false;
    return tn_is_long_utf8(all);
}

tn_status tn_arrow_encode(tn_arrow_maker *maker, const tn_arrow_type *type, tn_arrow_values values,
                          struct ArrowArray *array) {
    if (values.storage == TN_TEXT) {
        const tn_arrow_type *own = tn_arrow_value_type(type);
        bool is_text =
            (own->kind == TN_ARROW_BYTES || own->kind == TN_ARROW_VIEW) && !own->is_binary;
        TN_TRY(tn_arrow_unpack(maker, type, values.values, values.count, array));
        return !is_text || are_utf8_together(type, array)
                   ? TN_OK
                   : check_utf8(maker, values.values, values.count);
    }
    if (type->dictionary) return encode_packed(maker, type, values, array);
    TN_TRY(tn_arrow_begin(maker->ctx, type, values.count, 0, array));
    if (values.nulls) {
        void *bits =
            tn_arrow_add_buffer(maker, array, TN_VALIDITY_BUFFER, tn_bitmap_size(values.count));
        if (!bits) return TN_FAILED;
        TN_FILL_BITS(bits, values.count, row, !values.nulls[row])
        tn_arrow_count_nulls(array);
    }
    if (type->kind == TN_ARROW_BOOLEAN) {
        void *bits =
            tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, tn_bitmap_size(values.count));
        if (!bits) return TN_FAILED;
        TN_FILL_BITS(bits, values.count, row, ((const int64_t *)values.values)[row] != 0)
        return TN_OK;
    }
    void *to = tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, values.count * type->size);
    return to ? put_numbers(maker, type, values, to) : TN_FAILED;
}
