/* columns.h: the result's columns and their names.
 * By default they are the left's and then the right's, a key with one name appearing once. A right
 * column whose name is taken gets a suffix. --select picks from those and from either input's. */
#ifndef TN_COLUMNS_H
#define TN_COLUMNS_H

#include "api/inputs.h"

#define TN_NO_FALLBACK UINT32_MAX

typedef struct {
    tn_side side;
    uint32_t column;
    uint32_t fallback; /* of a left column: the right's that stands in where there is no left row */
} tn_column_source;

typedef struct {
    size_t count;
    tn_column_source *sources;
    const char **names;
} tn_result_columns;

/* They last as the query does. */
TN_CHECKED tn_status tn_choose_columns(tn_context *ctx, const tn_request *request,
                                       const tn_inputs *inputs, tn_result_columns *result);

#endif
