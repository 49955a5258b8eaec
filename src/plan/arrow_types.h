/* arrow_types.h: the Arrow type that a column of a result is written in. */
#ifndef TN_PLAN_ARROW_TYPES_H
#define TN_PLAN_ARROW_TYPES_H

#include "plan/logical/logical.h"

/* The one that its values came in, or else that of its SQL type. Cells are text, since the schema
 * is fixed before the last of them is seen. `query` makes the column. NULL if memory ran out. */
const tn_arrow_type *tn_arrow_type_for(tn_context *ctx, const tn_relation *query,
                                       const tn_expr *column);

#endif
