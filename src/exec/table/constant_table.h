/* constant_table.h: a table whose rows the query spells out: VALUES, or a SELECT without FROM. */
#ifndef TN_CONSTANT_TABLE_H
#define TN_CONSTANT_TABLE_H

#include "expr/expr.h"

/* `cells` are expressions without columns, row after row, that are stored as their columns' types.
 * There may be no columns. Lasts as the query does, as must `cells` and the columns' names. NULL if
 * memory ran out. */
tn_table *tn_constant_table(tn_context *ctx, const tn_table_column *columns, size_t column_count,
                            const tn_expr *const *cells, size_t row_count);

#endif
