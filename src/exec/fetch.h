/* fetch.h: the operator that reads wide rows late, after a join has carried only their places. */
#ifndef TN_FETCH_H
#define TN_FETCH_H

#include "exec/scan.h"

typedef struct {
    bool is_fetched;
    size_t column; /* of the scan if fetched, else of the input */
} tn_fetch_column;

/* The input's last two columns are the offset and size of a row of `late`'s table, or NULL where
 * an outer join found none. `late`'s columns are all raw. NULL if memory ran out. */
const tn_operator *tn_fetch_new(const tn_operator *input, const tn_scan *late,
                                const tn_fetch_column *columns, size_t count);

#endif
