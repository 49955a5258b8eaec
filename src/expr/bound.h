/* bound.h: the operands of a join's inequalities, worked out row by row before any pair is seen. */
#ifndef TN_EXPR_BOUND_H
#define TN_EXPR_BOUND_H

#include "expr/expr.h"

/* A bound's first byte, which is all there is of an unreadable one. No bound is above the last. */
enum { TN_UNREADABLE_BOUND, TN_READABLE_BOUND, TN_ABOVE_BOUNDS };

/* Orders the bounds of equal values, so that "at most" can stand for "less than". Bounds that are
 * compared all have one of the last three, or none has. */
typedef enum { TN_NO_NUDGE, TN_JUST_BELOW, TN_EXACTLY_AT, TN_JUST_ABOVE } tn_nudge;

/* Text whose bytes are ordered as the operands of a comparison are; NULL for NULL. */
const tn_expr *tn_expr_bound(tn_context *ctx, const tn_expr *operand, tn_nudge nudge);

const tn_expr *tn_expr_unreadable_bound(tn_context *ctx);

/* `value`, or for the rows on which that fails, `fallback`, which has the same type. */
const tn_expr *tn_expr_attempt(tn_context *ctx, const tn_expr *value, const tn_expr *fallback);

extern const tn_function tn_attempt_function;

#endif
