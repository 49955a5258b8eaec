/* columns.h: what a range join's bounds ask of the inner rows, whichever side those are.
 * The inner rows are sorted by their keys and one bound, the tail. An outer row's candidates have
 * its keys, a tail that is at most its ceiling, and a reach that is at least its floor. The reach
 * is an interval's high bound; other rows have only their tail.
 * Exactly those are offered. A NULL reach is empty text, which no floor is. */
#ifndef TN_RANGE_COLUMNS_H
#define TN_RANGE_COLUMNS_H

#include "exec/sort/sort_key.h"
#include "join/sweep.h"

typedef struct {
    size_t tail, reach;    /* of the inner payload */
    size_t ceiling, floor; /* of the outer payload; one may be TN_NO_COLUMN */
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
    return columns.reach != columns.tail;
}

/* NULL for no column. */
static inline const tn_text *tn_bounds_in(const tn_batch *batch, size_t column) {
    return column == TN_NO_COLUMN ? NULL : batch->columns[column].values;
}

static inline bool tn_has_null_limit(tn_range_columns columns, const tn_batch *outer, size_t row) {
    return (columns.ceiling != TN_NO_COLUMN && tn_is_null(&outer->columns[columns.ceiling], row)) ||
           (columns.floor != TN_NO_COLUMN && tn_is_null(&outer->columns[columns.floor], row));
}

/* The parts of a normalised key. */

static inline tn_text tn_key_head(tn_text key, tn_text tail) {
    return (tn_text){key.data, key.size - tail.size};
}

static inline tn_text tn_key_tail(tn_text key, tn_text head) {
    return (tn_text){key.data + head.size, key.size - head.size};
}

static TN_ALWAYS_INLINE bool tn_begins_with(tn_text bytes, tn_text start) {
    return tn_shared_size(bytes, start, 0) == start.size;
}

#endif
