/* inspect.h: what binding and planning ask of an expression. */
#ifndef TN_INSPECT_H
#define TN_INSPECT_H

#include "expr/expr.h"

bool tn_expr_same(const tn_expr *a, const tn_expr *b);

/* Whether `test` holds for any column in `expr`. It stops at the first for which it does. */
bool tn_expr_any_column(const tn_expr *expr, bool (*test)(void *argument, const tn_expr *column),
                        void *argument);

/* Rebuilds `expr`, from the top down, with the parts for which `replace` gives another of the same
 * type. It gives NULL to have a part's operands looked at. */
const tn_expr *tn_expr_replace(tn_context *ctx, const tn_expr *expr,
                               const tn_expr *(*replace)(void *argument, const tn_expr *part),
                               void *argument);

/* Whether `expr` is certainly NULL when the columns for which `is_null` holds are. */
bool tn_expr_is_strict(const tn_expr *expr, bool (*is_null)(void *argument, const tn_expr *column),
                       void *argument);

/* Whether evaluating it can fail on some row, so that it must not meet rows that were to be spared.
 */
bool tn_expr_can_fail(const tn_expr *expr);

/* The column whose own values an equality key has, or with `*by_value` their canonical spellings as
 * numbers or times. NULL if the key is anything else. */
const tn_expr *tn_column_of_key(const tn_expr *key, bool *by_value);

/* As PostgreSQL's EXPLAIN writes it, without the conversions that cells go through to be compared.
 */
void tn_expr_print(FILE *out, const tn_expr *expr, bool qualified);

#endif
