/* diversion.h: takes a join's unmatched left rows to a second sink, in the same pass.
 * Both sinks are told of every morsel, so both get their rows in the stream's order. If one of them
 * stops, the rows go on to the other. */
#ifndef TN_DIVERSION_H
#define TN_DIVERSION_H

#include "exec/operator.h"
#include "expr/expr.h"

typedef struct {
    bool removes;                 /* the rows go only to the second sink */
    tn_exprs columns;             /* that it gets */
    tn_dialect dialect;           /* of their raw cells; without a delimiter, it takes values */
    bool has_own_dialect;         /* that is not the result's */
    const tn_typed_column *typed; /* without a delimiter */
    tn_schema schema;             /* of its batches, once planned */
    tn_sink *sink;                /* to be set before the run */
} tn_diversion;

/* The input's columns are `layout`, whose last is the join's column of sides. The first `passed`
 * are the operator's own, and the second sink gets `values`.
 * Lasts as the query does. NULL if memory ran out. */
tn_operator *tn_diversion_new(tn_diversion *diversion, const tn_operator *input, tn_exprs layout,
                              size_t passed, tn_exprs values);

#endif
