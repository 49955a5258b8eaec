/* cells.h: what a column's first rows say of how its cells are compared. */
#ifndef TN_EXPR_CELLS_H
#define TN_EXPR_CELLS_H

#include "base/text.h"
#include "expr/kernel.h"

/* The column's name, for a message. */
static inline tn_phrase tn_name_of_origin(const tn_cell_origin *origin) {
    return tn_excerpt(tn_text_of(origin->table->columns[origin->column].name));
}

/* Says once, of cells that are read as numbers, that their points may separate thousands. */
void tn_note_thousands(tn_context *ctx, tn_sql_type type);

/* What cells of this type are ordered as: numerics, timestamps or text. */
tn_sql_kind tn_cells_ordered_as(tn_sql_type type);

/* If cells of this type are ordered as text only for want of first values: passes them on as text,
 * but fails on one that is like a number or a date. Else NULL. */
const tn_function *tn_order_guard(tn_sql_type type);

/* The value as what these cells are ordered as. */
const tn_expr *tn_ordered_like(tn_context *ctx, const tn_expr *value, tn_sql_type cells);

/* Widens `*type` to hold the cells of `other` too. */
TN_CHECKED tn_status tn_merge_cell_types(tn_context *ctx, tn_sql_type *type, tn_sql_type other);

#endif
