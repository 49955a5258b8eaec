/* conjuncts.h: a condition as the list of things that must all be true. */
#ifndef TN_CONJUNCTS_H
#define TN_CONJUNCTS_H

#include "plan/logical/columns.h"

/* The operands of an AND, or else just the condition. `at` is where that stands, and outlives the
 * list. */
tn_exprs tn_parts_of(const tn_expr **at);

/* The test in NOT (test IS FALSE), as NOT IN and ALL have it. NULL for any other condition. */
const tn_expr *tn_test_unless_false(const tn_expr *condition);

/* Appends the conjuncts of `condition`, which may be NULL. What all arms of an OR have in common
 * becomes conjuncts of its own, so that it can be a key or be pushed down. That goes for the ORs
 * within its arms too, which is how a long OR is nested. */
TN_CHECKED tn_status tn_add_conjuncts(tn_context *ctx, tn_exprs *list, const tn_expr *condition);

/* Sets `*condition` to their AND, or to NULL if there are none. */
TN_CHECKED tn_status tn_conjoin(tn_context *ctx, tn_exprs conjuncts, const tn_expr **condition);

/* If `condition` is an OR whose every arm says something of `columns` alone, appends the OR of
 * that. */
TN_CHECKED tn_status tn_add_implied(tn_context *ctx, tn_exprs *list, const tn_expr *condition,
                                    tn_column_set columns);

/* Whether the condition cannot be true when all of `columns` are NULL. */
bool tn_rejects_nulls(const tn_expr *condition, tn_column_set columns);

/* Whether the condition equates something of one side with something of the other, and if so what.
 */
bool tn_is_key(const tn_expr *condition, const tn_column_set sides[2], const tn_expr *operands[2]);

#endif
