#include "exec/aggregate/accumulator.h"

#include <math.h>

/* Longer text is given back when it is replaced. Shorter text leaves a hole, but its room at least
 * doubles, so the holes of a state never outgrow it. */
#define SHORT_TEXT 512

/* A state other than a count is a header and then a value. */
typedef struct {
    uint32_t capacity; /* for text */
    bool is_set;
} state;

static TN_ALWAYS_INLINE void *value_of(state *held) { return held + 1; }

static TN_ALWAYS_INLINE state *state_at(char *group, size_t offset) {
    return (state *)(group + offset);
}

static bool is_count(const tn_accumulator *accumulator) {
    return accumulator->fold == TN_FOLD_COUNT || accumulator->fold == TN_FOLD_COUNTS;
}

tn_type tn_partial_type(const tn_accumulator *accumulator) {
    if (is_count(accumulator)) return TN_INT64;
    bool widens = accumulator->fold == TN_FOLD_SUM && accumulator->type == TN_INT64;
    return widens ? TN_DECIMAL : accumulator->type;
}

size_t tn_state_size(const tn_accumulator *accumulator) {
    return (is_count(accumulator) ? 0 : sizeof(state)) +
           tn_value_size(tn_partial_type(accumulator));
}

tn_accumulator tn_merger_of(const tn_accumulator *accumulator, size_t input) {
    return (tn_accumulator){
        .fold = is_count(accumulator) ? TN_FOLD_COUNTS : accumulator->fold,
        .type = tn_partial_type(accumulator),
        .input = input,
        .partner = input,
        .distinct = TN_NO_INPUT,
        .offset = accumulator->offset,
    };
}

static void count_values(const tn_group_slice *slice, size_t offset, tn_column column) {
    const size_t first = slice->first, end = slice->end;
    if (column.validity) {
        for (size_t row = first; row < end; row++)
            *(int64_t *)(slice->groups[row] + offset) += !tn_is_null(&column, row);
    } else if (slice->is_one_group) {
        *(int64_t *)(slice->groups[first] + offset) += (int64_t)(end - first);
    } else {
        for (size_t row = first; row < end; row++) ++*(int64_t *)(slice->groups[row] + offset);
    }
}

static tn_status add_counts(tn_context *ctx, const tn_group_slice *slice, size_t offset,
                            const int64_t *counts) {
    bool overflows = false;
    for (size_t row = slice->first, end = slice->end; row < end; row++) {
        int64_t *count = (int64_t *)(slice->groups[row] + offset);
        overflows |= __builtin_add_overflow(*count, counts[row], count);
    }
    return overflows ? tn_fail(ctx, TN_TOO_MANY_TO_COUNT) : TN_OK;
}

/* False on overflow, which an integer's 128 bits leave no time for. */
static TN_ALWAYS_INLINE bool add(state *held, tn_type type, const void *values, size_t row) {
    if (type == TN_DOUBLE) {
        double *sum = value_of(held), before = *sum, value = ((const double *)values)[row];
        *sum = held->is_set ? before + value : value;
        return TN_LIKELY(!isinf(*sum)) || isinf(before) || isinf(value);
    }
    tn_decimal *sum = value_of(held);
    if (type == TN_DECIMAL) return tn_decimal_add(*sum, ((const tn_decimal *)values)[row], sum);
    sum->digits += ((const int64_t *)values)[row];
    return true;
}

static TN_ALWAYS_INLINE bool add_all(const tn_group_slice *slice, size_t offset, tn_column column,
                                     tn_type type) {
    for (size_t row = slice->first, end = slice->end; row < end; row++) {
        if (tn_is_null(&column, row)) continue;
        state *held = state_at(slice->groups[row], offset);
        if (TN_UNLIKELY(!add(held, type, column.values, row))) return false;
        held->is_set = true;
    }
    return true;
}

/* A sum that stays in registers does not wait for its own stores. */
static void add_integers_to_one(const tn_group_slice *slice, size_t offset, const int64_t *values) {
    tn_int128 sum = 0;
    for (size_t row = slice->first; row < slice->end; row++) sum += values[row];
    state *held = state_at(slice->groups[slice->first], offset);
    ((tn_decimal *)value_of(held))->digits += sum;
    held->is_set = true;
}

static tn_status sum_values(tn_context *ctx, const tn_accumulator *self,
                            const tn_group_slice *slice, tn_column column) {
    if (self->type == TN_INT64 && slice->is_one_group && !column.validity) {
        add_integers_to_one(slice, self->offset, column.values);
        return TN_OK;
    }
    if (self->type == TN_DOUBLE)
        return add_all(slice, self->offset, column, TN_DOUBLE)
                   ? TN_OK
                   : tn_fail(ctx, "value out of range: overflow");
    bool fits = self->type == TN_INT64 ? add_all(slice, self->offset, column, TN_INT64)
                                       : add_all(slice, self->offset, column, TN_DECIMAL);
    return fits ? TN_OK : tn_fail(ctx, "value overflows numeric format");
}

static tn_status replace_text(state *held, tn_text text, tn_pile *texts) {
    tn_text *kept = value_of(held);
    char *room = (char *)kept->data;
    bool was_long = held->capacity > SHORT_TEXT;
    if (!room || text.size > held->capacity || (was_long && text.size < held->capacity / 2)) {
        if (was_long) tn_pile_give_back(texts, room);
        size_t capacity = tn_max(text.size, tn_min(2 * (size_t)held->capacity, SHORT_TEXT));
        room = (capacity > SHORT_TEXT ? tn_pile_borrow : tn_pile_take)(texts, capacity);
        if (!room) return TN_FAILED;
        held->capacity = (uint32_t)capacity;
    }
    *kept = (tn_text){memcpy(room, text.data, text.size), text.size};
    return TN_OK;
}

static TN_ALWAYS_INLINE tn_status keep_text(state *held, tn_text text, tn_pile *texts) {
    if (held->capacity || text.size > SHORT_TEXT) return replace_text(held, text, texts);
    char *room = tn_pile_take(texts, text.size);
    if (!room) return TN_FAILED;
    tn_copy(room, text);
    held->capacity = (uint32_t)text.size;
    *(tn_text *)value_of(held) = (tn_text){room, text.size};
    return TN_OK;
}

static TN_ALWAYS_INLINE tn_status keep(state *held, tn_type type, const tn_column *column,
                                       size_t row, tn_pile *texts) {
    held->is_set = !tn_is_null(column, row);
    if (tn_is_text(type)) return keep_text(held, ((const tn_text *)column->values)[row], texts);
    size_t size = tn_value_size(type);
    memcpy(value_of(held), (const char *)column->values + row * size, size);
    return TN_OK;
}

static TN_ALWAYS_INLINE tn_status keep_all(const tn_group_slice *slice, size_t offset,
                                           tn_column column, const tn_selection *chosen,
                                           tn_pile *texts, tn_type type) {
    for (size_t i = 0; i < chosen->count; i++) {
        size_t row = chosen->rows[i];
        TN_TRY(keep(state_at(slice->groups[row], offset), type, &column, row, texts));
    }
    return TN_OK;
}

static tn_status keep_chosen(const tn_accumulator *self, const tn_group_slice *slice,
                             tn_column column, const tn_selection *chosen, tn_pile *texts) {
    switch (self->type) {
    case TN_INT64:
    case TN_DOUBLE: return keep_all(slice, self->offset, column, chosen, texts, TN_INT64);
    case TN_DECIMAL: return keep_all(slice, self->offset, column, chosen, texts, TN_DECIMAL);
    default: return keep_all(slice, self->offset, column, chosen, texts, TN_TEXT);
    }
}

static TN_ALWAYS_INLINE bool is_below(tn_type type, const void *a, const void *b) {
    switch (type) {
    case TN_INT64: return *(const int64_t *)a < *(const int64_t *)b;
    case TN_DOUBLE:
        return !(*(const double *)a >= *(const double *)b) && !isnan(*(const double *)a);
    case TN_DECIMAL: return tn_decimal_compare(*(const tn_decimal *)a, *(const tn_decimal *)b) < 0;
    default: return tn_text_order(*(const tn_text *)a, *(const tn_text *)b) < 0;
    }
}

static TN_ALWAYS_INLINE tn_status contest(const tn_accumulator *self, tn_group_slice *slice,
                                          tn_pile *texts, tn_type type) {
    const tn_column column = slice->columns[self->input], partner = slice->columns[self->partner];
    const bool wants_least = self->fold == TN_FOLD_LEAST;
    const size_t offset = self->offset;
    size_t winners = 0;
    for (size_t row = slice->first, end = slice->end; row < end; row++) {
        if (tn_is_null(&column, row) || tn_is_null(&partner, row)) continue;
        state *held = state_at(slice->groups[row], offset);
        const void *value = (const char *)column.values + row * tn_value_size(type);
        if (held->is_set && !(wants_least ? is_below(type, value, value_of(held))
                                          : is_below(type, value_of(held), value)))
            continue;
        TN_TRY(keep(held, type, &column, row, texts));
        slice->winners.rows[winners++] = (uint16_t)row;
    }
    slice->winners.count = winners;
    return TN_OK;
}

static tn_status keep_extremes(const tn_accumulator *self, tn_group_slice *slice, tn_pile *texts) {
    switch (self->type) {
    case TN_INT64: return contest(self, slice, texts, TN_INT64);
    case TN_DOUBLE: return contest(self, slice, texts, TN_DOUBLE);
    case TN_DECIMAL: return contest(self, slice, texts, TN_DECIMAL);
    default: return contest(self, slice, texts, TN_TEXT);
    }
}

tn_status tn_accumulate(const tn_accumulator *accumulator, tn_group_slice *slice, tn_pile *texts) {
    tn_column column = {0};
    if (accumulator->fold != TN_FOLD_COUNT || accumulator->input != TN_NO_INPUT)
        column = slice->columns[accumulator->input];
    switch (accumulator->fold) {
    case TN_FOLD_COUNT: count_values(slice, accumulator->offset, column); return TN_OK;
    case TN_FOLD_COUNTS: return add_counts(texts->ctx, slice, accumulator->offset, column.values);
    case TN_FOLD_SUM: return sum_values(texts->ctx, accumulator, slice, column);
    case TN_FOLD_WINNER: return keep_chosen(accumulator, slice, column, &slice->winners, texts);
    case TN_FOLD_FIRST: return keep_chosen(accumulator, slice, column, &slice->founders, texts);
    default: return keep_extremes(accumulator, slice, texts);
    }
}

static TN_ALWAYS_INLINE void copy_values(char *to, char *const *groups, size_t count, size_t offset,
                                         size_t size) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, groups[i] + offset, size);
}

void tn_export_states(const tn_accumulator *accumulator, char *const *groups, size_t count,
                      tn_vectors *vectors, size_t column) {
    const tn_type type = tn_partial_type(accumulator);
    const size_t offset = accumulator->offset + tn_state_size(accumulator) - tn_value_size(type);
    void *values = tn_vectors_fill(vectors, column);
    switch (tn_value_size(type)) {
    case sizeof(int64_t): copy_values(values, groups, count, offset, sizeof(int64_t)); break;
    case sizeof(tn_text): copy_values(values, groups, count, offset, sizeof(tn_text)); break;
    default: copy_values(values, groups, count, offset, sizeof(tn_decimal)); break;
    }
    if (is_count(accumulator)) return;
    for (size_t i = 0; i < count; i++) {
        if (state_at(groups[i], accumulator->offset)->is_set) continue;
        tn_vectors_set_null(vectors, column, i);
        if (tn_is_text(type)) ((tn_text *)values)[i] = tn_no_text();
    }
}
