/* signature.h: a number that stands for some equality keys. */
#ifndef TN_EXPR_SIGNATURE_H
#define TN_EXPR_SIGNATURE_H

#include "expr/expr.h"

/* A bigint that is odd, equal where all `keys` are, and seldom otherwise. 0 if any is NULL. */
const tn_expr *tn_expr_signature(tn_context *ctx, tn_exprs keys);

#endif
