/* coerce.h: the type in which several values meet. */
#ifndef TN_COERCE_H
#define TN_COERCE_H

#include "expr/kernel.h"

/* An implicit cast that leaves alone a value of that kind, whatever its limits. */
const tn_expr *tn_coerce(tn_context *ctx, const tn_expr *value, tn_sql_kind kind);

/* How two operands are both read, to be compared. */
typedef struct {
    tn_sql_kind kind;
    const tn_function *canonical; /* may be NULL */
    bool as_instants;             /* times of different units, as exact numbers of nanoseconds */
} tn_common_reading;

/* `comparison` is one of the kinds from TN_EQUAL to TN_NOT_DISTINCT. */
TN_CHECKED tn_status tn_choose_reading(tn_context *ctx, tn_expr_kind comparison,
                                       const tn_expr *left, const tn_expr *right,
                                       tn_common_reading *reading);
const tn_expr *tn_apply_reading(tn_context *ctx, const tn_expr *value, tn_common_reading reading);

/* "=" to ">=". */
const char *tn_comparison_name(tn_expr_kind comparison);

/* Whether one is spelled as 1,5 and the other as 1.5, which by spelling would silently differ. They
 * are then read as values, and the first is refused. */
bool tn_spellings_clash(const tn_expr *a, const tn_expr *b);

#endif
