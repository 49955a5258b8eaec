/* columns.h: what a range join's bounds ask of the inner rows, whichever side those are.
 * The inner rows are sorted by their keys and one bound, the tail. An outer row's candidates have
 * its keys, a tail that is at most its ceiling, and a reach that is at least its floor. The reach
 * is an interval's high bound; other rows have only their tail.
 * Exactly those are offered. A NULL reach is empty text, which no floor is.
 * An unreadable bound rules out no row: it is below all others, and is taken to be above them where
 * it is a ceiling or a reach. */
#ifndef TN_RANGE_COLUMNS_H
#define TN_RANGE_COLUMNS_H

#include "exec/sort/sort_key.h"
#include "expr/bound.h"
#include "join/sweep.h"

typedef struct {
    size_t tail, reach;       /* of the inner payload */
    size_t ceiling, floor;    /* of the outer payload; one may be TN_NO_COLUMN */
    bool has_unreadable_rows; /* among the inner ones */
} tn_range_columns;

static inline tn_range_columns tn_range_columns_of(const tn_sweep *sweep) {
    const tn_join_spec *spec = &sweep->join->spec;
    const tn_side outer = sweep->outer, inner = tn_other(outer);
    bool has_ceiling = spec->lows[inner] != TN_NO_COLUMN && spec->highs[outer] != TN_NO_COLUMN;
    bool has_floor = spec->highs[inner] != TN_NO_COLUMN && spec->lows[outer] != TN_NO_COLUMN;
    assert(has_ceiling || has_floor);
    return (tn_range_columns){
        .tail = has_ceiling ? spec->lows[inner] : spec->highs[inner],
        .reach = has_floor ? spec->highs[inner] : spec->lows[inner],
        .ceiling = has_ceiling ? spec->highs[outer] : TN_NO_COLUMN,
        .floor = has_floor ? spec->lows[outer] : TN_NO_COLUMN,
    };
}

static inline bool tn_has_intervals(tn_range_columns columns) {
    return columns.reach != columns.tail ||
           (columns.has_unreadable_rows && columns.floor != TN_NO_COLUMN);
}

static inline bool tn_is_unreadable(tn_text bound) { return bound.size == 1; }

static inline tn_text tn_above_all_bounds(void) {
    static const char bytes[1 + TN_SLACK] = {TN_ABOVE_BOUNDS};
    return (tn_text){bytes, 1};
}

static inline tn_text tn_as_high(tn_text bound) {
    return TN_UNLIKELY(tn_is_unreadable(bound)) ? tn_above_all_bounds() : bound;
}

/* NULL for no column. */
static inline const tn_text *tn_bounds_in(const tn_batch *batch, size_t column) {
    return column == TN_NO_COLUMN ? NULL : batch->columns[column].values;
}

/* Either column may be TN_NO_COLUMN. */
static inline bool tn_any_unreadable(const tn_batch *batch, size_t low, size_t high) {
    const tn_text *lows = tn_bounds_in(batch, low == TN_NO_COLUMN ? high : low);
    const tn_text *highs = tn_bounds_in(batch, high == TN_NO_COLUMN ? low : high);
    bool any = false;
    for (size_t row = 0; row < batch->count; row++)
        any |= (int)tn_is_unreadable(lows[row]) | (int)tn_is_unreadable(highs[row]);
    return any;
}

/* Whether all candidates of an outer batch are certain to be within its bounds. */
static inline bool tn_bounds_hold(tn_range_columns columns, const tn_batch *outer) {
    return !columns.has_unreadable_rows &&
           !tn_any_unreadable(outer, columns.floor, columns.ceiling);
}

static inline bool tn_has_null_limit(tn_range_columns columns, const tn_batch *outer, size_t row) {
    return (columns.ceiling != TN_NO_COLUMN && tn_is_null(&outer->columns[columns.ceiling], row)) ||
           (columns.floor != TN_NO_COLUMN && tn_is_null(&outer->columns[columns.floor], row));
}

/* The parts of a normalised key. */

static inline tn_text tn_key_head(tn_text key, tn_text tail) {
    return (tn_text){key.data, key.size - tail.size};
}

static TN_ALWAYS_INLINE bool tn_begins_with(tn_text bytes, tn_text start) {
    return tn_shared_size(bytes, start, 0) == start.size;
}

#endif
