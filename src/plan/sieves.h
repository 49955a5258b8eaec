/* sieves.h: tells a table that can pass over rows which of them the plan will drop anyway. */
#ifndef TN_PLAN_SIEVES_H
#define TN_PLAN_SIEVES_H

#include "plan/plan.h"

/* For the comparisons of a column with constants in a scan's own filter. */
TN_CHECKED tn_status tn_sieve_by_condition(tn_context *ctx, tn_scan *scan,
                                           const tn_expr *condition);

/* Whether a filter of a join's keys would make a sieve for the scan that gives `keys`. */
bool tn_can_sieve_by_keys(const tn_plan *scan, tn_exprs keys, double hashed_rows);
void tn_sieve_by_keys(tn_scan *scan, tn_key_filter *filter);

#endif
