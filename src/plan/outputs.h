/* outputs.h: a query's columns, in the form in which they are written. */
#ifndef TN_OUTPUTS_H
#define TN_OUTPUTS_H

#include "plan/logical/logical.h"

/* A file's column that reaches the output as it is is never decoded, and its neighbours that stay
 * its neighbours travel with it as one. Other columns are formatted. */
TN_CHECKED tn_status tn_output_columns(tn_context *ctx, tn_exprs columns, char delimiter,
                                       tn_exprs *outputs);

/* For a table that keeps a query's rows: the values, and then as many texts, which are the
 * spellings of those that are cells. */
TN_CHECKED tn_status tn_kept_columns(tn_context *ctx, tn_exprs columns, tn_exprs *outputs);

/* Whether a column has only cells of text files, which is to say that it comes as they spell it. */
bool tn_has_only_file_cells(const tn_expr *column);

/* For Arrow. Of a held table's columns that reach the output as they are, only the row's number
 * travels. A file's cells keep their spelling. `query` makes the columns. */
TN_CHECKED tn_status tn_typed_columns(tn_context *ctx, const tn_relation *query, tn_exprs columns,
                                      tn_exprs *outputs, const tn_typed_column **typed);

#endif
