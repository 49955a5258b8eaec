/* join_order.h: chooses the order of a block of joins.
 *
 * Inner joins are taken apart into their inputs and conditions. The right input of a left, semi or
 * anti join is one more input, but a dependent one: it is only ever joined on its own, by its own
 * kind and condition, to something that has all the inputs which that condition names. Any such
 * order gives the same rows. A full join stays whole, as does whatever is within a dependent input.
 *
 * Up to a dozen inputs, the cheapest tree is found by dynamic programming. Past that, the two parts
 * whose join is smallest are joined, again and again. */
#ifndef TN_JOIN_ORDER_H
#define TN_JOIN_ORDER_H

#include "plan/cost/estimate.h"

bool tn_has_joins_to_order(const tn_relation *relation);

/* As tn_estimate_rows. */
TN_CHECKED tn_status tn_order_joins(const tn_estimator *estimator, tn_relation **at);

#endif
