#include "join/merge/normal_key.h"

#include "value/ordering.h"

/* Begins a part in which NULLs are equal. A sorted file has its empty cells first. */
enum { MARK_NULL, MARK_VALUE };

#define LONG_TEXT 255 /* from here on, a size takes more than its first byte */

static size_t text_size(const tn_column *column, size_t count) {
    size_t size = 0;
    for (size_t row = 0; row < count; row++) size += ((const tn_text *)column->values)[row].size;
    return size;
}

static size_t room_for(tn_schema schema, const tn_column *columns, const tn_column *tail,
                       size_t count) {
    size_t room = count * (1 + schema.count * tn_ordering_room(0));
    for (size_t part = 0; part < schema.count; part++)
        if (schema.fields[part].type != TN_INT64)
            room += tn_ordering_room(text_size(&columns[part], count));
    return room + (tail ? text_size(tail, count) : 0);
}

static char *put_value(char *to, const tn_key_form *form, size_t part, const tn_column *column,
                       size_t row) {
    if (form->schema.fields[part].type == TN_INT64)
        return tn_order_integer(to, ((const int64_t *)column->values)[row]);
    tn_text text = ((const tn_text *)column->values)[row];
    if (!(form->by_size & tn_part_bit(part))) return tn_order_text(to, text);
    if (text.size < LONG_TEXT) {
        *to++ = (char)text.size;
        return tn_copy(to, text);
    }
    *to++ = (char)LONG_TEXT;
    return tn_copy(tn_order_integer(to, (int64_t)text.size), text);
}

static bool may_match(const tn_key_form *form, const tn_column *columns, const tn_column *tail,
                      size_t row) {
    for (size_t part = 0; part < form->schema.count; part++)
        if (tn_is_null(&columns[part], row) && !form->nulls_equal[part]) return false;
    return !tail || !tn_is_null(tail, row);
}

static char *put_key(char *to, const tn_key_form *form, const tn_column *columns,
                     const tn_column *tail, size_t row) {
    for (size_t part = 0; part < form->schema.count; part++) {
        if (tn_is_null(&columns[part], row)) {
            *to++ = MARK_NULL;
            continue;
        }
        if (form->nulls_equal[part]) *to++ = MARK_VALUE;
        to = put_value(to, form, part, &columns[part], row);
    }
    return tail ? tn_copy(to, ((const tn_text *)tail->values)[row]) : to;
}

tn_status tn_keys_normalise(tn_context *ctx, tn_normal_keys *normal, const tn_key_form *form,
                            const tn_column *columns, const tn_column *tail, size_t count) {
    TN_TRY(tn_buffer_reserve(ctx, &normal->bytes, room_for(form->schema, columns, tail, count)));
    char *start = normal->bytes.data;
    size_t matchable = 0;
    for (size_t row = 0; row < count; row++) {
        const bool may = may_match(form, columns, tail, row);
        *start = may ? TN_MAY_MATCH : TN_CANNOT_MATCH;
        char *end = may ? put_key(start + 1, form, columns, tail, row) : start + 1;
        normal->keys[row] = (tn_text){start, (size_t)(end - start)};
        normal->matchable.rows[matchable] = (uint16_t)row;
        matchable += may;
        start = end;
    }
    normal->matchable.count = matchable;
    return TN_OK;
}
