/* compare.h: comparisons, and the expressions that are made of them. No operand is NULL. */
#ifndef TN_COMPARE_H
#define TN_COMPARE_H

#include "expr/expr.h"

/* For the kinds from TN_EQUAL to TN_NOT_DISTINCT. */
const tn_expr *tn_make_comparison(tn_context *ctx, tn_expr_kind kind, const tn_expr *a,
                                  const tn_expr *b);

/* The value, then the list. */
const tn_expr *tn_make_in(tn_context *ctx, const tn_expr *const *operands, size_t count);

/* Whether the first of the equality keys is among the others, which are constants. */
const tn_expr *tn_make_lookup(tn_context *ctx, tn_exprs keys);

/* Shortens the arms of an AND or OR where many compare one value with constants. */
TN_CHECKED tn_status tn_merge_tests(tn_context *ctx, tn_expr_kind junction, tn_exprs *arms);

const tn_expr *tn_make_nullif(tn_context *ctx, const tn_expr *value, const tn_expr *unwanted);

/* GREATEST, or else LEAST. */
const tn_expr *tn_make_extreme(tn_context *ctx, bool greatest, const tn_expr *const *operands,
                               size_t count);

#endif
