/* row_at.h: finds the row at an offset again, for a message. */
#ifndef TN_ROW_AT_H
#define TN_ROW_AT_H

#include "check/place.h"
#include "expr/expr.h"

typedef struct {
    tn_location location;
    tn_phrase key;
} tn_found_row;

/* Scans a seekable table as far as the row. `key` is some of its text columns, or none. */
TN_CHECKED tn_status tn_find_row_at(tn_context *ctx, tn_table *table, tn_exprs key, int64_t offset,
                                    tn_found_row *found);

#endif
