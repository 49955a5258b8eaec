/* matching.h: keys as --match has them compared. */
#ifndef TN_EXPR_MATCHING_H
#define TN_EXPR_MATCHING_H

#include "expr/expr.h"
#include "value/matching.h"

/* What a text key is compared by. NULL if it is given NULL. */
const tn_expr *tn_expr_matched(tn_context *ctx, const tn_expr *key, unsigned matching);

/* The reverse: the key that `expr` was made from, or else `expr` with a matching of 0. */
const tn_expr *tn_expr_unmatched(const tn_expr *expr, unsigned *matching);

#endif
