/* estimate.h: how many rows each relation has, and with that the order of its joins. */
#ifndef TN_ESTIMATE_H
#define TN_ESTIMATE_H

#include "plan/logical/logical.h"

#define TN_UNKNOWN_SELECTIVITY (1.0 / 3)

typedef struct {
    tn_context *ctx;
    bool keeps_order; /* joins stay as they were written, so little depends on the estimates */
} tn_estimator;

/* Sets the estimates in the whole tree, and may put another tree in its place. */
TN_CHECKED tn_status tn_estimate_rows(const tn_estimator *self, tn_relation **at);

/* The share of all pairs of rows that a join's conjunct passes. `rows` is that of its larger input.
 */
double tn_pair_selectivity(const tn_estimator *self, const tn_expr *conjunct, double rows);

/* Key columns of one table depend on each other. Given the selectivity of the keys between two
 * relations so far, returns that of one more. The smaller has `rows`, unfiltered. */
double tn_further_key_selectivity(double so_far, double alone, double rows);

/* Whether two conjuncts bound one table's values by another's from both sides. Together they are
 * taken to be as selective as a key, which is about right for most ranges that are joined on. */
bool tn_make_a_range(const tn_expr *first, const tn_expr *second);

double tn_unfiltered_rows(const tn_relation *relation);
double tn_join_rows(tn_join_kind kind, double left, double right, double pairs);

#endif
