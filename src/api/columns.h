/* columns.h: the result's columns and their names.
 * By default they are the left's and then the right's, a key with one name appearing once. A right
 * column whose name is taken gets a suffix. --select picks from those and from either input's. */
#ifndef TN_COLUMNS_H
#define TN_COLUMNS_H

#include "api/inputs.h"

typedef struct {
    size_t count, capacity;
    tn_join_column *sources;
    const char **names;
} tn_result_columns;

/* They last as the query does. */
TN_CHECKED tn_status tn_choose_columns(tn_context *ctx, const tn_request *request,
                                       const tn_inputs *inputs, tn_result_columns *result);

#endif
