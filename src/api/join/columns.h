/* columns.h: the result's columns: the names that they get, and --select's choice among them and
 * the inputs' own. */
#ifndef TN_COLUMNS_H
#define TN_COLUMNS_H

#include "api/join/inputs.h"

#define TN_INDICATOR UINT32_MAX /* in place of an input: the column of --indicator */

typedef struct {
    uint32_t input, column;
    /* If it is a key with one name, a later input's key stands in where this input has no row. */
    bool is_merged;
} tn_column_source;

typedef struct {
    size_t count;
    tn_column_source *sources;
    const char **names;
} tn_result_columns;

/* Gives each column whose name is NULL its own, with its input's suffix if that is taken. */
TN_CHECKED tn_status tn_name_columns(tn_context *ctx, tn_arena *scratch, const tn_inputs *inputs,
                                     tn_result_columns *columns);

/* Replaces `*columns` by those that --select asks for. They last as the query does. */
TN_CHECKED tn_status tn_select_columns(tn_context *ctx, const tn_request *request,
                                       const tn_inputs *inputs, tn_result_columns *columns);

#endif
