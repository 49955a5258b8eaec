/* project.h: the operator that filters rows and computes columns. */
#ifndef TN_PROJECT_H
#define TN_PROJECT_H

#include "exec/operator.h"
#include "expr/expr.h"

/* Gives `columns` for the rows that pass `condition`, which may be NULL. `layout` lists the input's
 * columns; one that is passed on keeps its field. The estimate is the input's. Lasts as the query
 * does. NULL if memory ran out. */
tn_operator *tn_project_new(const tn_operator *input, tn_exprs layout, const tn_expr *condition,
                            tn_exprs columns);

#endif
