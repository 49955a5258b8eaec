/* pushdown.h: moves each condition as near to the scans as is valid.
 * On the way, an outer join whose padded rows a condition would drop becomes a simpler join, and
 * projections that compute nothing are dropped: columns are known by identity, not by place. */
#ifndef TN_PUSHDOWN_H
#define TN_PUSHDOWN_H

#include "plan/logical/logical.h"

/* The result has the same rows in the same order, and at least the same columns. NULL on failure.
 */
tn_relation *tn_push_conditions_down(tn_context *ctx, tn_relation *relation);

#endif
