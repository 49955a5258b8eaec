#include "exec/aggregate/accumulator.h"

#include "base/bits.h"
#include "base/bytes.h"
#include "value/units.h"

#include <math.h>

/* Longer text is given back when it is replaced. Shorter text leaves a hole, but its room at least
 * doubles, so the holes of a state never outgrow it. */
#define SHORT_TEXT 512

#define TEXT_AHEAD 2048 /* bytes; a column's texts mostly lie one after another */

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

/* Does `step` for each row of the slice and its group. Groups are loaded some at a time, since a
 * processor may hold each load back until it knows where the stores before it go. */
#define EACH_GROUP(row, group, slice, step)                                                        \
    do {                                                                                           \
        size_t row = (slice)->first;                                                               \
        const size_t end_ = (slice)->end;                                                          \
        while ((row) + 4 <= end_) {                                                                \
            char *const *at_ = (slice)->groups + (row),                                            \
                        *four_[] = {at_[0], at_[1], at_[2], at_[3]};                               \
            _Pragma("GCC unroll 4") for (int k_ = 0; k_ < 4; k_++, (row)++) {                      \
                char *(group) = four_[k_];                                                         \
                step;                                                                              \
            }                                                                                      \
        }                                                                                          \
        for (; (row) < end_; (row)++) {                                                            \
            char *(group) = (slice)->groups[row];                                                  \
            step;                                                                                  \
        }                                                                                          \
    } while (0)

/* Lists the slice's rows that are not NULL in a column that has a validity. */
static size_t list_present(const tn_group_slice *slice, tn_column column, uint16_t *rows) {
    uint8_t flags[TN_BATCH_ROWS];
    tn_unpack_bits(flags, column.validity, slice->end);
    memset(flags, 0, slice->first);
    return tn_list_flagged(flags, slice->end, rows);
}

static void count_values(const tn_group_slice *slice, size_t offset, tn_column column) {
    const size_t first = slice->first, end = slice->end;
    if (slice->is_one_group) {
        uint16_t rows[TN_BATCH_ROWS];
        *(int64_t *)(slice->groups[first] + offset) +=
            (int64_t)(column.validity ? list_present(slice, column, rows) : end - first);
    } else if (column.validity) {
        EACH_GROUP(row, group, slice, *(int64_t *)(group + offset) += !tn_is_null(&column, row));
    } else {
        EACH_GROUP(row, group, slice, ++*(int64_t *)(group + offset));
    }
}

/* In halves, whose sums cannot overflow within a batch. */
static TN_VECTORISED tn_int128 total_of(const int64_t *values, size_t first, size_t end) {
    int64_t low = 0, high = 0;
    for (size_t row = first; row < end; row++) {
        low += (uint32_t)values[row];
        high += values[row] >> 32;
    }
    return (tn_int128)high * (INT64_C(1) << 32) + low;
}

static tn_status add_counts(tn_context *ctx, const tn_group_slice *slice, size_t offset,
                            const int64_t *counts) {
    bool overflows = false;
    if (slice->is_one_group) {
        int64_t *count = (int64_t *)(slice->groups[slice->first] + offset);
        const tn_int128 total = *count + total_of(counts, slice->first, slice->end);
        *count = (int64_t)total;
        overflows = *count != total;
    }
    for (size_t row = slice->first, end = slice->end; !slice->is_one_group && row < end; row++) {
        int64_t *count = (int64_t *)(slice->groups[row] + offset);
        overflows |= __builtin_add_overflow(*count, counts[row], count);
    }
    return overflows ? tn_fail(ctx, TN_TOO_MANY_TO_COUNT) : TN_OK;
}

/* False on overflow. */
static TN_ALWAYS_INLINE bool add(state *held, tn_type type, const void *values, size_t row) {
    if (type == TN_DOUBLE) {
        double *sum = value_of(held), before = *sum, value = ((const double *)values)[row];
        *sum = held->is_set ? before + value : value;
        return TN_LIKELY(!isinf(*sum)) || isinf(before) || isinf(value);
    }
    tn_decimal *sum = value_of(held);
    return tn_decimal_add(*sum, ((const tn_decimal *)values)[row], sum);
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

static bool add_exactly(state *held, tn_int128 units, int32_t scale) {
    held->is_set = true;
    return add(held, TN_DECIMAL, &(tn_decimal){units, scale, TN_FINITE}, 0);
}

/* Most sums fit 64 bits, and have the scale of what is added to them. */
static TN_ALWAYS_INLINE bool add_units(state *held, int64_t units, int32_t scale) {
    tn_decimal *sum = value_of(held);
    int64_t digits;
    if (TN_UNLIKELY(!tn_decimal_is_small(*sum) || sum->number_class != TN_FINITE ||
                    ((sum->scale != scale) & held->is_set) ||
                    __builtin_add_overflow((int64_t)sum->digits, units, &digits)))
        return add_exactly(held, units, scale);
    sum->digits = digits;
    sum->scale = scale;
    held->is_set = true;
    return true;
}

static bool add_all_units(const tn_group_slice *slice, size_t offset, tn_column column,
                          int32_t scale) {
    const int64_t *units = column.values;
    bool fits = true;
    uint16_t rows[TN_BATCH_ROWS];
    const size_t count =
        column.validity ? list_present(slice, column, rows) : slice->end - slice->first;
    if (slice->is_one_group) /* a NULL holds 0 */
        fits = !count || add_exactly(state_at(slice->groups[slice->first], offset),
                                     total_of(units, slice->first, slice->end), scale);
    else if (column.validity)
        for (size_t i = 0; i < count; i++)
            fits &= add_units(state_at(slice->groups[rows[i]], offset), units[rows[i]], scale);
    else
        EACH_GROUP(row, group, slice,
                   fits &= add_units(state_at(group, offset), units[row], scale));
    return fits;
}

/* Makes the column one of units, in `room`, if the slice's decimals allow it. */
static bool take_units(const tn_group_slice *slice, tn_column *column, int64_t *room,
                       int32_t *scale) {
    const tn_decimal *values = (const tn_decimal *)column->values + slice->first;
    *scale = values->scale;
    if (!tn_units_of(values, slice->end - slice->first, *scale, room + slice->first)) return false;
    column->values = room;
    return true;
}

static tn_status sum_values(tn_context *ctx, const tn_accumulator *self,
                            const tn_group_slice *slice, tn_column column) {
    if (self->type == TN_DOUBLE)
        return add_all(slice, self->offset, column, TN_DOUBLE)
                   ? TN_OK
                   : tn_fail(ctx, "value out of range: overflow");
    int64_t units[TN_BATCH_ROWS];
    int32_t scale = 0;
    const bool fits = self->type == TN_INT64 || take_units(slice, &column, units, &scale)
                          ? add_all_units(slice, self->offset, column, scale)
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
    default: return tn_compare_bytes(*(const tn_text *)a, *(const tn_text *)b) < 0;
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

static TN_VECTORISED int64_t extreme_of(const int64_t *values, size_t first, size_t end,
                                        bool least) {
    const int64_t flip = -(int64_t)least;
    int64_t most = INT64_MIN;
    for (size_t row = first; row < end; row++)
        most = (values[row] ^ flip) > most ? values[row] ^ flip : most;
    return most ^ flip;
}

/* A number that never falls as texts rise: their first 16 bytes, and zeros for any they lack. */
static TN_ALWAYS_INLINE tn_uint128 start_of(tn_text text) {
    static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *mask = (const char *)masks + 16 - tn_min(text.size, 16);
    return (tn_uint128)be64toh(tn_load64(text.data) & tn_load64(mask)) << 64 |
           be64toh(tn_load64(text.data + 8) & tn_load64(mask + 8));
}

static TN_ALWAYS_INLINE bool is_text_unbeaten(tn_text best, const tn_group_slice *slice,
                                              tn_column column, bool least) {
    const tn_text *texts = column.values;
    const tn_uint128 bound = start_of(best);
    for (size_t row = slice->first, end = slice->end; row < end; row++) {
        __builtin_prefetch((const void *)((uintptr_t)texts[row].data + TEXT_AHEAD));
        const tn_uint128 start = start_of(texts[row]);
        if (TN_LIKELY(least ? start > bound : start < bound) || tn_is_null(&column, row)) continue;
        const int order = tn_compare_bytes(texts[row], best);
        if (least ? order < 0 : order > 0) return false;
    }
    return true;
}

/* Tells at once that no row of a slice beats its one group's value, as is usual. */
static bool is_unbeaten(const tn_accumulator *self, const tn_group_slice *slice) {
    state *held = state_at(slice->groups[slice->first], self->offset);
    tn_column column = slice->columns[self->input];
    const bool least = self->fold == TN_FOLD_LEAST;
    int64_t units[TN_BATCH_ROWS];
    int32_t scale = 0;
    if (!slice->is_one_group || !held->is_set) return false;
    if (tn_is_text(self->type))
        return least ? is_text_unbeaten(*(tn_text *)value_of(held), slice, column, true)
                     : is_text_unbeaten(*(tn_text *)value_of(held), slice, column, false);
    if (!(self->type == TN_INT64 ||
          (self->type == TN_DECIMAL && take_units(slice, &column, units, &scale))))
        return false;
    const int order = tn_decimal_compare(
        (tn_decimal){extreme_of(column.values, slice->first, slice->end, least), scale, TN_FINITE},
        self->type == TN_INT64 ? tn_decimal_of(*(int64_t *)value_of(held))
                               : *(tn_decimal *)value_of(held));
    return least ? order >= 0 : order <= 0;
}

static tn_status keep_extremes(const tn_accumulator *self, tn_group_slice *slice, tn_pile *texts) {
    slice->winners.count = 0;
    if (is_unbeaten(self, slice)) return TN_OK;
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
