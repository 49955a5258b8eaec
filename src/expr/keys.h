/* keys.h: the shape of a sort key. Its operands are pairs: a value, and a constant of these flags.
 */
#ifndef TN_EXPR_KEYS_H
#define TN_EXPR_KEYS_H

#include "expr/kernel.h"

enum { TN_DESCENDING = 1, TN_NULLS_FIRST = 2, TN_TEXT_LAST = 4 };

extern const tn_function tn_sort_key_function;

/* As tn_expr_equality_key, for keys that are compared only with each other. More are integers. */
const tn_expr *tn_expr_grouping_key(tn_context *ctx, const tn_expr *value);

#endif
